-- +goose Up

-- totals has a request's whole cost under the model that answered. What its other calls cost is
-- taken from there and put under their own models here, so each day's rows add up to zero.
CREATE TABLE cost_transfers (
    start    BIGINT NOT NULL, -- of the day, in Unix seconds
    model    TEXT NOT NULL,
    provider TEXT NOT NULL,
    cost     BIGINT NOT NULL, -- in nano-dollars

    PRIMARY KEY (start, model, provider)
);
