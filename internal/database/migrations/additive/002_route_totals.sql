-- +goose Up

-- The part of totals that has a route or a task, split by those. A gateway from
-- before this table still writes totals by its primary key, which so cannot grow.
CREATE TABLE route_totals (
    rollup_id INTEGER NOT NULL,
    start     BIGINT NOT NULL, -- of the hour or day, in Unix seconds
    model     TEXT NOT NULL,
    key_name  TEXT NOT NULL,
    team      TEXT NOT NULL,
    provider  TEXT NOT NULL,
    tier      TEXT NOT NULL,
    prompt    TEXT NOT NULL,
    end_user  TEXT NOT NULL,
    tag       TEXT NOT NULL,
    route     TEXT NOT NULL,
    task      TEXT NOT NULL,
    repeated  INTEGER NOT NULL, -- 1 if these requests also stand under another tag

    requests              BIGINT NOT NULL,
    errors                BIGINT NOT NULL,
    estimated             BIGINT NOT NULL,
    unpriced              BIGINT NOT NULL,
    without_baseline      BIGINT NOT NULL,
    prompt_tokens         BIGINT NOT NULL,
    cached_tokens         BIGINT NOT NULL,
    cache_write_tokens    BIGINT NOT NULL,
    completion_tokens     BIGINT NOT NULL,
    reasoning_tokens      BIGINT NOT NULL,
    cost                  BIGINT NOT NULL,
    baseline_cost         BIGINT NOT NULL,
    routing_saving        BIGINT NOT NULL,
    prompt_cache_saving   BIGINT NOT NULL,
    response_cache_saving BIGINT NOT NULL,
    latency               BIGINT NOT NULL,
    first_token           BIGINT NOT NULL,
    first_token_requests  BIGINT NOT NULL,
    scored                BIGINT NOT NULL,
    score_sum             BIGINT NOT NULL,

    PRIMARY KEY (rollup_id, start, model, key_name, team, provider, tier, prompt, end_user, tag, route, task, repeated)
);
