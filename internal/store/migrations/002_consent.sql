CREATE TABLE consent (
    project_dir TEXT NOT NULL,
    scope       TEXT NOT NULL,
    PRIMARY KEY (project_dir, scope)
);
