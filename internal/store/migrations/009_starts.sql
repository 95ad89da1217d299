-- A worktree that is being made. The row is written before git runs, and goes once the session is open.
CREATE TABLE additions (
    dir         TEXT PRIMARY KEY,
    name        TEXT NOT NULL,
    project_dir TEXT NOT NULL,
    branch      TEXT NOT NULL, -- empty if it was there before
    base        TEXT NOT NULL
);

-- Servers that have passed the trust gate, and start once their session's setup has succeeded.
CREATE TABLE autostarts (
    session_id INTEGER PRIMARY KEY REFERENCES sessions (id) ON DELETE CASCADE,
    setup_pane INTEGER NOT NULL, -- 0 without a setup
    plan       TEXT NOT NULL     -- JSON
);
