-- The YAML text that `document` was parsed from, with its comments. Null for JSON and for an imported document.
ALTER TABLE schema_versions ADD COLUMN source TEXT;

CREATE TABLE datasets (
    name           TEXT   NOT NULL PRIMARY KEY,
    latest_version BIGINT NOT NULL,
    retired_at     TEXT
);

-- `document` is never updated, so a version number always means the same document.
CREATE TABLE dataset_versions (
    name       TEXT   NOT NULL REFERENCES datasets (name),
    version    BIGINT NOT NULL,
    document   TEXT   NOT NULL,
    created_at TEXT   NOT NULL,
    source     TEXT,
    PRIMARY KEY (name, version)
);

-- The stored schemas and lists that each dataset version refers to. `target_kind` is 'schema' or 'list'.
CREATE TABLE dataset_references (
    target_kind TEXT   NOT NULL,
    target_name TEXT   NOT NULL,
    name        TEXT   NOT NULL,
    version     BIGINT NOT NULL,
    PRIMARY KEY (target_kind, target_name, name, version),
    FOREIGN KEY (name, version) REFERENCES dataset_versions (name, version)
);
