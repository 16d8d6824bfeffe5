-- +goose Up

ALTER TABLE requests ADD COLUMN run_id TEXT;
ALTER TABLE requests ADD COLUMN reply_id TEXT; -- the id in the reply's body, where that is the provider's
CREATE INDEX requests_by_run ON requests (run_id, id) WHERE run_id IS NOT NULL;
CREATE INDEX requests_by_reply ON requests (reply_id) WHERE reply_id IS NOT NULL;

-- A run's id sorts by its start. Times are in Unix milliseconds, money in nano-dollars, and scores in millionths.
CREATE TABLE runs (
    id          TEXT NOT NULL PRIMARY KEY,
    session     TEXT NOT NULL,
    key_name    TEXT NOT NULL,
    task        TEXT NOT NULL,
    started     BIGINT NOT NULL,
    last_at     BIGINT NOT NULL,
    requests    BIGINT NOT NULL,
    cost        BIGINT NOT NULL,
    unpriced    BIGINT NOT NULL,
    retried     BIGINT NOT NULL, -- requests that a low score sent to the baseline
    used        TEXT NOT NULL,   -- a line of model=name or tool=name for each; some may repeat
    assignments TEXT NOT NULL,   -- JSON: its candidate in each route
    score       INTEGER,
    judge_score INTEGER,
    pending     BIGINT NOT NULL, -- changes that the routes' evidence lacks
    counted     TEXT NOT NULL DEFAULT '' -- JSON: the run as the evidence has it
);
CREATE INDEX runs_by_session ON runs (session, id) WHERE session <> id;
CREATE INDEX runs_pending ON runs (id) WHERE pending > 0;

-- What a route has learnt of one task.
CREATE TABLE route_evidence (
    route    TEXT NOT NULL,
    task     TEXT NOT NULL,
    key_name TEXT NOT NULL,   -- the key that first ran the task
    created  BIGINT NOT NULL, -- revisions
    revision BIGINT NOT NULL,
    evidence TEXT NOT NULL,   -- JSON, with a version
    PRIMARY KEY (route, task)
);

-- One row, which counts the changes to route_evidence. Writers take turns on it, and replicas watch it.
CREATE TABLE evidence_revision (
    revision BIGINT NOT NULL
);
INSERT INTO evidence_revision (revision) VALUES (0);
