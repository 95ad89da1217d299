CREATE TABLE hosts (
  name    TEXT PRIMARY KEY,
  target  TEXT NOT NULL,
  -- By this the host knows a new link for the successor of an earlier one.
  link_id TEXT NOT NULL
);
