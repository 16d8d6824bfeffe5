-- +goose Up

-- Nothing here reads requests, so a large ledger starts at once. The gateway indexes it in the background.

-- An older gateway leaves both NULL, and they are then read from the record.
ALTER TABLE requests ADD COLUMN latency BIGINT; -- in microseconds
ALTER TABLE requests ADD COLUMN cost BIGINT;    -- in nano-dollars, or -1 if it is unknown

-- A block is the requests with ids from low up to, but not including, high. It has a row for each term
-- that any of them has, such as key=shop, with the least and the greatest values among those.
CREATE TABLE request_blocks (
    term        TEXT NOT NULL,
    high        TEXT NOT NULL,
    low         TEXT NOT NULL,
    min_latency BIGINT NOT NULL,
    max_latency BIGINT NOT NULL,
    min_cost    BIGINT NOT NULL,
    max_cost    BIGINT NOT NULL,
    -- The greatest value but one, or that of an only request.
    second_latency BIGINT NOT NULL,
    second_cost    BIGINT NOT NULL,
    -- A bit for each of the block's requests, set if it has the term.
    members0    BIGINT NOT NULL,
    members1    BIGINT NOT NULL,
    members2    BIGINT NOT NULL,
    members3    BIGINT NOT NULL,

    PRIMARY KEY (term, high, low)
) WITHOUT ROWID;
CREATE INDEX request_blocks_by_age ON request_blocks (high);

-- One row. Each request with a lower id is in a block, or in late_requests.
CREATE TABLE indexed_requests (
    high TEXT NOT NULL
);
INSERT INTO indexed_requests (high) VALUES ('');

CREATE TABLE late_requests (
    id TEXT NOT NULL PRIMARY KEY
);

-- The end users who have been forgotten. Replicas watch it.
CREATE TABLE forgotten_users (
    digest   TEXT NOT NULL PRIMARY KEY, -- the SHA-256 of the name
    high     TEXT NOT NULL,             -- a request with a lower id is stored without the user
    revision BIGINT NOT NULL,
    purged   INTEGER NOT NULL           -- 1 once a gateway has cleared the caches that replicas share
);
CREATE INDEX forgotten_users_by_age ON forgotten_users (high);
CREATE INDEX forgotten_users_by_revision ON forgotten_users (revision);
CREATE INDEX forgotten_users_unpurged ON forgotten_users (purged) WHERE purged = 0;

-- A trigger also sees what an older gateway writes.
-- +goose StatementBegin
CREATE TRIGGER note_late_requests AFTER INSERT ON requests WHEN NEW.id < (SELECT high FROM indexed_requests)
BEGIN
    INSERT OR IGNORE INTO late_requests (id) VALUES (NEW.id);
END;
-- +goose StatementEnd
