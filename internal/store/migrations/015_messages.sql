-- Messages that wait until an agent of their session is ready.
CREATE TABLE messages (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    session_id INTEGER NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    message    TEXT NOT NULL -- JSON
);
