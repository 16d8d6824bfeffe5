-- +goose Up

-- Secrets that the gateway made for itself, and that its replicas share.
CREATE TABLE secrets (
    name  TEXT NOT NULL PRIMARY KEY,
    value TEXT NOT NULL
);

-- The people who are signed in to the console.
CREATE TABLE console_sessions (
    id          TEXT NOT NULL PRIMARY KEY, -- a keyed hash of the cookie
    name        TEXT NOT NULL,
    group_names TEXT NOT NULL,             -- JSON: those of their groups that had a role
    expires     BIGINT NOT NULL            -- Unix milliseconds
);
