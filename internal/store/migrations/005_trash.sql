-- Closed sessions that can be restored. A row is written before anything moves, so that it also
-- tells how to finish a move that a crash cut short.
CREATE TABLE trash (
    session_id INTEGER PRIMARY KEY,
    state      TEXT NOT NULL, -- closing, kept, restoring or deleting
    entry      TEXT NOT NULL  -- JSON
);
