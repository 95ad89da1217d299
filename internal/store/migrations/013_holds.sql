-- The session that an agent is held to.
CREATE TABLE holds (
    agent TEXT PRIMARY KEY, -- JSON: a process or a conversation
    hold  TEXT NOT NULL     -- JSON
);
