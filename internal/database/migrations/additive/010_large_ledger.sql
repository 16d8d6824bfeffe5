-- +goose Up

CREATE INDEX runs_by_key ON runs (key_name, id);
CREATE INDEX runs_by_task ON runs (task, id);
CREATE INDEX runs_by_key_and_task ON runs (key_name, task, id);

-- Routes gain the roll-up by day and tag.
INSERT INTO route_totals
SELECT 3, start - start % 86400, model, key_name, team, provider, tier, prompt, '', tag, route, task, repeated,
    SUM(requests), SUM(errors), SUM(estimated), SUM(unpriced), SUM(without_baseline),
    SUM(prompt_tokens), SUM(cached_tokens), SUM(cache_write_tokens), SUM(completion_tokens), SUM(reasoning_tokens),
    SUM(cost), SUM(baseline_cost), SUM(routing_saving), SUM(prompt_cache_saving), SUM(response_cache_saving),
    SUM(latency), SUM(first_token), SUM(first_token_requests), SUM(scored), SUM(score_sum)
FROM route_totals WHERE rollup_id = 6
GROUP BY start - start % 86400, model, key_name, team, provider, tier, prompt, tag, route, task, repeated;
