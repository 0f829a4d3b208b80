-- One row, which counts the writes. Raising it comes first in every write, so it is also the write lock.
CREATE TABLE revision (
    latest BIGINT NOT NULL PRIMARY KEY
);
INSERT INTO revision (latest) VALUES (0);

-- The last write to a schema or a list of each name. It tells replicas what to drop from their caches.
CREATE TABLE changes (
    name     TEXT   NOT NULL PRIMARY KEY,
    revision BIGINT NOT NULL
);
