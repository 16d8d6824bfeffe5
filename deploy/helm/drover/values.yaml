# Required: the image that you built from the Dockerfile, with its tag.
image: ""
imagePullSecrets: []

# Required: a Secret of yours. Its entries become the gateway's variables.
secretName: ""
# Further variables, such as OTEL_EXPORTER_OTLP_ENDPOINT.
env: {}

# More than one needs config.redis.url and config.database.url.
replicas: 1

# The gateway's configuration. The chart sets listen, data_dir, metrics and timeouts.drain.
config:
  admin_key: ${GATEWAY_ADMIN_KEY}
  keys:
    - name: default
      key: ${GATEWAY_API_KEY}
  providers:
    - name: openai
      type: openai
      api_key: ${OPENAI_API_KEY}

# A pod that is told to stop serves on for pauseSeconds, while load balancers
# forget it. Its open requests then get drainSeconds.
pauseSeconds: 5
drainSeconds: 60

# Each pod's volume holds its spool, and without PostgreSQL the whole ledger.
storage:
  size: 5Gi
  className: ""

resources:
  requests: {cpu: 100m, memory: 128Mi}
  limits: {memory: 2Gi}

podAnnotations:
  prometheus.io/scrape: "true"
  prometheus.io/port: "9464"
nodeSelector: {}
tolerations: []
affinity: {}
