-- A deleted list keeps its row, with no entries, so that its version numbers are never reused.
CREATE TABLE lists (
    name        TEXT   NOT NULL PRIMARY KEY,
    version     BIGINT NOT NULL,
    updated_at  TEXT   NOT NULL,
    value_count BIGINT NOT NULL,
    -- A JSON array of strings.
    entries     TEXT
);
