-- +goose Up

-- These find one end user's, key's or team's totals, as for its budget, without reading everyone's.
-- PostgreSQL drops a condition that a partial index implies, so it read the whole of one that began with rollup_id.
CREATE INDEX totals_of_user ON totals (end_user, start) WHERE rollup_id = 4;
CREATE INDEX totals_of_user_by_model ON totals (end_user, start) WHERE rollup_id = 5;
CREATE INDEX totals_of_key ON totals (key_name, start) WHERE rollup_id = 1;
CREATE INDEX totals_of_team ON totals (team, start) WHERE rollup_id = 1;
CREATE INDEX route_totals_of_user ON route_totals (end_user, start) WHERE rollup_id = 6;
DROP INDEX totals_by_user, totals_by_user_and_model;
