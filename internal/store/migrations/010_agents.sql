-- An agent that has made itself known. One in a pane that a reboot cut short stays, to be resumed.
CREATE TABLE agents (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    pane_id  INTEGER REFERENCES panes (id) ON DELETE CASCADE, -- NULL outside panes
    presence TEXT NOT NULL                                    -- JSON
);
