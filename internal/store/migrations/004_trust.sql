-- A project without a row is untrusted.
CREATE TABLE trust (
    project_dir TEXT PRIMARY KEY,
    name        TEXT NOT NULL,
    trusted     INTEGER NOT NULL,
    confirm     TEXT NOT NULL, -- JSON list of patterns
    accepted    TEXT NOT NULL  -- JSON list of the steps that ran by themselves when trust was given
);
