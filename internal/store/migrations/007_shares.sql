CREATE TABLE shares (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    session_id INTEGER NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    path       TEXT NOT NULL,
    source     TEXT NOT NULL,
    kind       TEXT NOT NULL,
    size       INTEGER NOT NULL,
    line       INTEGER NOT NULL,
    note       TEXT NOT NULL,
    agent      TEXT NOT NULL,
    shared_at  TIMESTAMP NOT NULL,
    shown      INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX shares_session ON shares (session_id);
