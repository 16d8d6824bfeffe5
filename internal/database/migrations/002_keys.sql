-- +goose Up

CREATE TABLE api_keys (
    name       TEXT NOT NULL PRIMARY KEY,
    sha256     TEXT NOT NULL UNIQUE,
    definition TEXT NOT NULL -- a keys entry as JSON, without its secret
);

-- Things that have happened once, and stay true.
CREATE TABLE milestones (
    name TEXT NOT NULL PRIMARY KEY
);
