-- A run names its session and project by value, since it outlives both.
CREATE TABLE runs (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    project_dir  TEXT NOT NULL,
    session_id   INTEGER NOT NULL,
    session      TEXT NOT NULL,
    session_dir  TEXT NOT NULL,
    task         TEXT NOT NULL,
    command      TEXT NOT NULL,
    dir          TEXT NOT NULL,
    commit_id    TEXT NOT NULL,
    agent        TEXT NOT NULL, -- empty for the user
    who          TEXT NOT NULL, -- the agent's first word in lower case, or 'user'
    conversation TEXT NOT NULL,
    door         TEXT NOT NULL,
    pane         INTEGER NOT NULL DEFAULT 0,
    status       TEXT NOT NULL,
    reason       TEXT NOT NULL,
    exit_code    INTEGER,
    started_at   INTEGER NOT NULL,           -- Unix microseconds
    ended_at     INTEGER NOT NULL DEFAULT 0, -- 0 while it runs
    errors       TEXT NOT NULL DEFAULT 'null', -- JSON
    kept_bytes   INTEGER NOT NULL DEFAULT 0  -- the size of its output's file; -1 once that is pruned
);

-- Each index also holds the id, so a page is read from its end, however long the history.
CREATE INDEX runs_project ON runs (project_dir);
CREATE INDEX runs_project_task ON runs (project_dir, task);
CREATE INDEX runs_project_who ON runs (project_dir, who);
CREATE INDEX runs_project_failed ON runs (project_dir) WHERE status = 'failed';
CREATE INDEX runs_session ON runs (session_id);
CREATE INDEX runs_session_task ON runs (session_id, task);
CREATE INDEX runs_session_who ON runs (session_id, who);
CREATE INDEX runs_session_failed ON runs (session_id) WHERE status = 'failed';
CREATE INDEX runs_running ON runs (status) WHERE status = 'running';
CREATE INDEX runs_kept ON runs (id, kept_bytes, ended_at) WHERE kept_bytes > 0;
