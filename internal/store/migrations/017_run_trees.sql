-- The files that a run saw. The tree is empty if they are not known.
ALTER TABLE runs ADD COLUMN tree TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN edited INTEGER NOT NULL DEFAULT 0;   -- a file changed while it ran
ALTER TABLE runs ADD COLUMN has_args INTEGER NOT NULL DEFAULT 0; -- the task was given arguments
