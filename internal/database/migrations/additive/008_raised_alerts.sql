-- +goose Up

-- The alerts that stand, so that a restart does not send them again. With Redis they are there instead.
CREATE TABLE raised_alerts (
    id      TEXT NOT NULL PRIMARY KEY,
    expires BIGINT NOT NULL -- in Unix seconds
);
