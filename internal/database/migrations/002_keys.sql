-- +goose Up

CREATE TABLE api_keys (
    name       TEXT NOT NULL PRIMARY KEY,
    sha256     TEXT NOT NULL UNIQUE,
    definition TEXT NOT NULL -- a keys entry as JSON, without its secret
);

-- One row, which counts the changes to api_keys. Writers take turns on it, and replicas watch it.
CREATE TABLE key_revision (
    revision BIGINT NOT NULL
);
INSERT INTO key_revision (revision) VALUES (0);
