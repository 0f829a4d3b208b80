-- One row for each run, or for each replica's sum of a minute's small requests. No column holds a row value.
CREATE TABLE runs (
    -- 'schema' or 'dataset'.
    kind         TEXT   NOT NULL,
    name         TEXT   NOT NULL,
    id           TEXT   NOT NULL,
    run_date     TEXT   NOT NULL,
    -- In microseconds since the Unix epoch.
    recorded_at  BIGINT NOT NULL,
    is_named     BIGINT NOT NULL,
    passed       BIGINT NOT NULL,
    drift_status TEXT,
    accepted_at  TEXT,
    -- A JSON object.
    record       TEXT   NOT NULL,
    PRIMARY KEY (kind, name, id)
);
CREATE INDEX runs_by_date ON runs (kind, name, run_date, recorded_at);
CREATE INDEX runs_by_count ON runs (kind, name, is_named, recorded_at);
CREATE INDEX runs_by_age ON runs (recorded_at);

-- One row for each table of a run whose schema has `drift`. `table_name` is empty outside a dataset.
CREATE TABLE run_tables (
    kind         TEXT   NOT NULL,
    name         TEXT   NOT NULL,
    id           TEXT   NOT NULL,
    table_name   TEXT   NOT NULL,
    run_date     TEXT   NOT NULL,
    recorded_at  BIGINT NOT NULL,
    -- Null if the input was reported as a duplicate, so that a retry of the original is not.
    digest       TEXT,
    -- JSON.
    anomalies    TEXT   NOT NULL,
    statistics   TEXT   NOT NULL,
    measurements TEXT   NOT NULL,
    PRIMARY KEY (kind, name, id, table_name),
    FOREIGN KEY (kind, name, id) REFERENCES runs (kind, name, id) ON DELETE CASCADE
);
CREATE INDEX run_tables_by_date ON run_tables (kind, name, table_name, run_date, recorded_at);
CREATE INDEX run_tables_by_digest ON run_tables (digest, kind, name, table_name);
