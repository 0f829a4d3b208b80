CREATE TABLE schemas (
    name           TEXT   NOT NULL PRIMARY KEY,
    latest_version BIGINT NOT NULL,
    retired_at     TEXT
);

-- Rows are only ever inserted, so a version number always means the same document.
CREATE TABLE schema_versions (
    name       TEXT   NOT NULL REFERENCES schemas (name),
    version    BIGINT NOT NULL,
    document   TEXT   NOT NULL,
    created_at TEXT   NOT NULL,
    PRIMARY KEY (name, version)
);
