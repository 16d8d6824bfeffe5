-- +goose Up

-- The responses and items that providers hold: whose each is, and which account has it.
CREATE TABLE provider_ids (
    id       TEXT NOT NULL,
    key_name TEXT NOT NULL,
    provider TEXT NOT NULL,
    account  BIGINT NOT NULL, -- a digest of the provider's key
    created  BIGINT NOT NULL, -- in Unix seconds

    PRIMARY KEY (id, key_name)
);

CREATE INDEX provider_ids_by_age ON provider_ids (created);
