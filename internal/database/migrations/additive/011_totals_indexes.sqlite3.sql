-- +goose Up

-- These find one end user's, key's or team's totals, as for its budget, without reading everyone's.
-- Without rollup_id in front, SQLite would prefer the primary key.
CREATE INDEX totals_of_key ON totals (rollup_id, key_name, start) WHERE rollup_id = 1;
CREATE INDEX totals_of_team ON totals (rollup_id, team, start) WHERE rollup_id = 1;
CREATE INDEX route_totals_of_user ON route_totals (rollup_id, end_user, start) WHERE rollup_id = 6;
