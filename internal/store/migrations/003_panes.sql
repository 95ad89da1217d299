-- A pane keeps its row while it lives, and for a while after it has ended. One that has no end and
-- that no keeper holds was lost, as in a reboot. Environments are never stored.
CREATE TABLE panes (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    session_id   INTEGER NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    kind         TEXT NOT NULL,
    title        TEXT NOT NULL,
    label        TEXT NOT NULL,
    argv         BLOB NOT NULL, -- joined by NUL
    dir          TEXT NOT NULL,
    -- who started it
    agent        TEXT NOT NULL,
    conversation TEXT NOT NULL,
    marker       TEXT NOT NULL,
    door         TEXT NOT NULL,
    -- set when it ends
    ended_at     INTEGER NOT NULL DEFAULT 0, -- Unix seconds
    exit_code    INTEGER NOT NULL DEFAULT 0,
    root_pid     INTEGER NOT NULL DEFAULT 0,
    root_started INTEGER NOT NULL DEFAULT 0,
    mark         TEXT NOT NULL DEFAULT ''
);
