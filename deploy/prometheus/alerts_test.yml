# promtool test rules alerts_test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: a healthy gateway with a short blip and careless clients raises nothing
    interval: 1m
    input_series:
      - {series: 'up{job="drover",instance="a"}', values: 1x10 0 1x10}
      - {series: 'gateway_spool_up{instance="a"}', values: 1x10 0 1x10}
      - {series: 'gateway_database_up{instance="a"}', values: 1x10 0 1x10}
      - {series: 'gateway_redis_up{instance="a"}', values: 1x10 0 1x10}
      - {series: 'gateway_requests_total{status="400"}', values: 0+99x20}
      - {series: 'gateway_requests_total{status="502"}', values: 0+1x20}
      - {series: 'gateway_upstream_attempts_total{provider="p",status="400"}', values: 0+90x20}
      - {series: 'gateway_upstream_attempts_total{provider="p",status="503"}', values: 0+10x20}
      - {series: 'gateway_limit_wait_seconds_bucket{model="m",le="10"}', values: 0+10x20}
      - {series: 'gateway_limit_wait_seconds_bucket{model="m",le="+Inf"}', values: 0+10x20}
      - {series: 'gateway_budget_used_ratio{scope="key",name="shop"}', values: 0.89x20}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[20m])', eval_time: 20m, exp_samples: []}

  - name: a job with no gateway is down
    interval: 1m
    alert_rule_test:
      - alertname: DroverDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, job: drover}
            exp_annotations: {summary: "A gateway cannot be scraped, or the job drover has none."}

  - name: each lasting fault raises its alert
    interval: 1m
    input_series:
      - {series: 'up{job="drover",instance="b"}', values: 0x20}
      - {series: 'gateway_spool_up{instance="a"}', values: 0x20}
      - {series: 'gateway_database_up{instance="a"}', values: 0x20}
      - {series: 'gateway_redis_up{instance="a"}', values: 0x20}
      - {series: 'gateway_requests_total{status="200"}', values: 0+90x20}
      - {series: 'gateway_requests_total{status="502"}', values: 0+10x20}
      - {series: 'gateway_upstream_attempts_total{provider="good",status="200"}', values: 0+900x20}
      - {series: 'gateway_upstream_attempts_total{provider="bad",status="200"}', values: 0+10x20}
      - {series: 'gateway_upstream_attempts_total{provider="bad",status="401"}', values: 0+10x20}
      - {series: 'gateway_limit_wait_seconds_bucket{model="m",le="10"}', values: 0+5x20}
      - {series: 'gateway_limit_wait_seconds_bucket{model="m",le="30"}', values: 0+10x20}
      - {series: 'gateway_limit_wait_seconds_bucket{model="m",le="+Inf"}', values: 0+10x20}
      - {series: 'gateway_budget_used_ratio{scope="team",name="retail",instance="a"}', values: 0.95x20}
      - {series: 'gateway_budget_used_ratio{scope="team",name="retail",instance="b"}', values: 0.95x20}
    alert_rule_test:
      - alertname: DroverDown
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, job: drover, instance: b}
            exp_annotations: {summary: "A gateway cannot be scraped, or the job drover has none."}
      - alertname: DroverSpoolUnwritable
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: "a refuses model calls. Its data_dir may be full."}
      - alertname: DroverDatabaseDown
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "The records of a wait in its spool."}
      - alertname: DroverRedisDown
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: "a no longer shares limits and budgets."}
      - alertname: DroverRequestsFailing
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "10% of requests fail, after retries and fallbacks."}
      - alertname: DroverProviderFailing
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, provider: bad}
            exp_annotations: {summary: "50% of calls to bad fail."}
      - alertname: DroverLongQueues
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, model: m}
            exp_annotations: {summary: "Calls to m queue for over 10 s."}
      - alertname: DroverBudgetNearlySpent
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, scope: team, name: retail}
            exp_annotations: {summary: "The team retail has spent 95% of its budget."}
