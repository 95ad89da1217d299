CREATE TABLE servers (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    session_id INTEGER NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    name       TEXT NOT NULL,
    port       INTEGER NOT NULL UNIQUE,
    run        TEXT NOT NULL DEFAULT 'null', -- JSON of the last start, until it is stopped
    UNIQUE (session_id, name)
);
