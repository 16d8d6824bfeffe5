-- +goose Up

-- The replies of conversations under a session budget, by which a run is found once its live state is lost.
CREATE TABLE run_replies (
    run_id TEXT NOT NULL,
    name   TEXT NOT NULL, -- a hash
    PRIMARY KEY (run_id, name)
);
CREATE INDEX run_replies_by_name ON run_replies (name);
