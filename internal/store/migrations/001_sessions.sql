-- A closed session keeps its row, so that what outlives it can still name it.
CREATE TABLE sessions (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    name        TEXT NOT NULL,
    dir         TEXT NOT NULL,
    kind        TEXT NOT NULL,
    project_dir TEXT NOT NULL,
    closed_at   INTEGER -- Unix seconds; NULL while open
);
CREATE UNIQUE INDEX sessions_dir ON sessions (dir) WHERE closed_at IS NULL;
CREATE UNIQUE INDEX sessions_name ON sessions (project_dir, name) WHERE closed_at IS NULL;
