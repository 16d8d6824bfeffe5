groups:
  - name: drover
    rules:
      - alert: DroverDown
        expr: up{job="drover"} == 0 or absent(up{job="drover"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: A gateway cannot be scraped, or the job drover has none.

      - alert: DroverSpoolUnwritable
        expr: gateway_spool_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} refuses model calls. Its data_dir may be full."

      - alert: DroverDatabaseDown
        expr: gateway_database_up == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The records of {{ $labels.instance }} wait in its spool."

      - alert: DroverRedisDown
        expr: gateway_redis_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} no longer shares limits and budgets."

      - alert: DroverRequestsFailing
        expr: sum(rate(gateway_requests_total{status=~"5.."}[5m])) / sum(rate(gateway_requests_total[5m])) > 0.05
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests fail, after retries and fallbacks."

      - alert: DroverProviderFailing
        expr: >-
          sum by (provider) (rate(gateway_upstream_attempts_total{status=~"40[123]|429|5.."}[5m]))
          / sum by (provider) (rate(gateway_upstream_attempts_total[5m])) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of calls to {{ $labels.provider }} fail."

      - alert: DroverLongQueues
        expr: histogram_quantile(0.95, sum by (model, le) (rate(gateway_limit_wait_seconds_bucket[5m]))) > 10
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Calls to {{ $labels.model }} queue for over 10 s."

      - alert: DroverBudgetNearlySpent
        expr: max by (scope, name) (gateway_budget_used_ratio) >= 0.9
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.scope }} {{ $labels.name }} has spent {{ $value | humanizePercentage }} of its budget."
