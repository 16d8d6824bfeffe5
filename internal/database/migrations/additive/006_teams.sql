-- +goose Up

CREATE TABLE teams (
    name       TEXT NOT NULL PRIMARY KEY,
    definition TEXT NOT NULL, -- a teams entry as JSON
    changed    BIGINT NOT NULL -- the revision that wrote it
);

-- One row, which counts the changes to teams. key_revision cannot: above zero it means that clients need keys.
CREATE TABLE team_revision (
    revision BIGINT NOT NULL
);
INSERT INTO team_revision (revision) VALUES (0);

-- What the first release must not see of a key. It refuses a definition with a field
-- that it does not know, and it would lose a new column of api_keys at its next edit.
CREATE TABLE key_extensions (
    name       TEXT NOT NULL PRIMARY KEY,
    definition TEXT NOT NULL, -- the entry's newer fields as JSON
    created    BIGINT NOT NULL, -- the revision that made the key, or 0 if the first release did
    changed    BIGINT NOT NULL
);

CREATE TABLE audit_log (
    id          BIGINT NOT NULL PRIMARY KEY,
    changed_at  BIGINT NOT NULL, -- in Unix milliseconds
    actor       TEXT NOT NULL,
    action      TEXT NOT NULL,
    target      TEXT NOT NULL,
    team_before TEXT NOT NULL,
    team_after  TEXT NOT NULL,
    json_before TEXT NOT NULL,
    json_after  TEXT NOT NULL
);

CREATE INDEX audit_log_by_age ON audit_log (changed_at);

-- One row, with the last id in audit_log. Writers take turns on it, so ids are in the order of their commits.
CREATE TABLE audit_sequence (
    id BIGINT NOT NULL
);
INSERT INTO audit_sequence (id) VALUES (0);
