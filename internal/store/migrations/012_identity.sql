-- Trust, consent and sessions belong to a folder's identity (see internal/identity), and the path only
-- says where that was last seen. An identity is NULL until the daemon that ran this has filled it in.
CREATE TABLE new_trust (
    project_id  TEXT UNIQUE,
    project_dir TEXT NOT NULL,
    name        TEXT NOT NULL,
    trusted     INTEGER NOT NULL,
    confirm     TEXT NOT NULL, -- JSON list of patterns
    accepted    TEXT NOT NULL  -- JSON list of the steps that ran by themselves when trust was given
);
INSERT INTO new_trust SELECT NULL, project_dir, name, trusted, confirm, accepted FROM trust;
DROP TABLE trust;
ALTER TABLE new_trust RENAME TO trust;

CREATE TABLE new_consent (
    project_id  TEXT,
    project_dir TEXT NOT NULL,
    scope       TEXT NOT NULL,
    UNIQUE (project_id, scope)
);
INSERT INTO new_consent SELECT NULL, project_dir, scope FROM consent;
DROP TABLE consent;
ALTER TABLE new_consent RENAME TO consent;

ALTER TABLE sessions ADD COLUMN project_id TEXT;
ALTER TABLE sessions ADD COLUMN folder_id TEXT;

-- The folder in which each linked worktree was first seen. No other gets its repository's trust.
CREATE TABLE worktree_folders (
    admin_id     TEXT NOT NULL, -- of git's admin folder for the worktree
    recorded_dir TEXT NOT NULL, -- the path that git has on record; `git worktree move` and `repair` change it
    folder_id    TEXT NOT NULL,
    PRIMARY KEY (admin_id, recorded_dir)
);
