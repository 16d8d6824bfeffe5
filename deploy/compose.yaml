# Start with `make up`, which first writes random secrets to deploy/.env.
name: drover

services:
  gateway:
    build: ..
    restart: unless-stopped
    ports: ["127.0.0.1:8080:8080"]
    environment:
      # Those without a value come from the shell or from .env. With no provider key, a demo model answers.
      OPENAI_API_KEY:
      ANTHROPIC_API_KEY:
      GEMINI_API_KEY:
      DEEPSEEK_API_KEY:
      OTEL_EXPORTER_OTLP_ENDPOINT:
      GATEWAY_API_KEY: ${GATEWAY_API_KEY:?run make up}
      GATEWAY_ADMIN_KEY: ${GATEWAY_ADMIN_KEY:?run make up}
      GATEWAY_METRICS_LISTEN: 0.0.0.0:9464
      REDIS_URL: redis://:${REDIS_PASSWORD:?run make up}@redis:6379
      DATABASE_URL: postgres://drover:${POSTGRES_PASSWORD:?run make up}@postgres:5432/drover
    volumes: [gateway:/data]
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    stop_grace_period: 80s # timeouts.drain, and 20 s for the last records and spans
    depends_on:
      redis: {condition: service_healthy}
      postgres: {condition: service_healthy}

  redis:
    image: redis:7.4-alpine
    restart: unless-stopped
    command: [redis-server, --appendonly, "yes", --requirepass, "${REDIS_PASSWORD:?run make up}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?run make up}
    volumes: [redis:/data]
    healthcheck:
      test: redis-cli ping | grep PONG
      interval: 5s

  postgres:
    image: postgres:17-alpine
    restart: unless-stopped
    environment:
      POSTGRES_USER: drover
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run make up}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      # By TCP, since the first start's temporary server answers on the socket.
      test: pg_isready --host 127.0.0.1 --username drover
      interval: 5s
      start_period: 60s

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./prometheus/alerts.yml:/etc/prometheus/alerts.yml:ro
      - prometheus:/prometheus

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?run make up}
      GF_SECURITY_SECRET_KEY: ${GRAFANA_SECRET_KEY:?run make up}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/drover.json
    volumes:
      - ./grafana/datasource.yml:/etc/grafana/provisioning/datasources/drover.yml:ro
      - ./grafana/provider.yml:/etc/grafana/provisioning/dashboards/drover.yml:ro
      - ./grafana/dashboard.json:/etc/grafana/dashboards/drover.json:ro
      - grafana:/var/lib/grafana

volumes:
  gateway:
  redis:
  postgres:
  prometheus:
  grafana:
