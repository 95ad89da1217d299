-- The flags that the agent in a pane was started with, for a resume. They never include a prompt.
CREATE TABLE invocations (
    pane_id    INTEGER PRIMARY KEY REFERENCES panes (id) ON DELETE CASCADE,
    invocation TEXT NOT NULL -- JSON
);

-- Conversations that a session can resume: those from before a restore, and those whose agent did not start.
CREATE TABLE offered_conversations (
    session_id   INTEGER NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    conversation TEXT NOT NULL -- JSON
);

ALTER TABLE held_agents ADD COLUMN flags TEXT NOT NULL DEFAULT 'null'; -- JSON
