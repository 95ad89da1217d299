-- The outcome of each open session's latest setup.
CREATE TABLE setups (
    session_id INTEGER PRIMARY KEY REFERENCES sessions (id) ON DELETE CASCADE,
    pane       INTEGER NOT NULL, -- 0 if no command was started
    allowed    INTEGER NOT NULL, -- the steps passed the trust gate, or the user ran them
    state      TEXT NOT NULL,    -- empty once it has succeeded
    reason     TEXT NOT NULL,
    output     TEXT NOT NULL
);

-- Agents that wait for their session's setup, and have not got their first prompt yet.
CREATE TABLE held_agents (
    pane       INTEGER PRIMARY KEY,
    session_id INTEGER NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    agent      TEXT NOT NULL,
    prompt     TEXT NOT NULL
);
