# See docs/deploying.md. `make .env` writes the secrets. Profiles: demo, gpu, alertmanager.
name: fogline

x-confined: &confined
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: {driver: local}  # Unlike the default, it rotates.

x-fogline: &fogline
  <<: *confined
  build: {context: ., dockerfile: docker/Dockerfile}
  init: true
  read_only: true
  tmpfs: [/tmp]
  stop_grace_period: 30s
  depends_on: [redis]

# The API and every worker read the same settings, password files and model.
x-site: &site
  # A folder, not single files: an editor that replaces a file would cut it off from the container.
  volumes: ["./site:/site:ro"]
  working_dir: /site

x-redis-url: &redis-url
  FOGLINE_REDIS_URL: redis://:${REDIS_PASSWORD:?set REDIS_PASSWORD in .env, in letters and digits}@redis:6379

x-api-key: &api-key
  FOGLINE_API_KEY: ${FOGLINE_API_KEY:?set FOGLINE_API_KEY in .env}

# Neither Grafana nor Alertmanager works with an empty address, and this default leads nowhere.
x-alert-webhook-url: &alert-webhook-url ${ALERT_WEBHOOK_URL:-http://alert-webhook-url-is-not-set.invalid/}

services:
  api:
    <<: [*fogline, *site]
    command: [serve, --host, 0.0.0.0, --workers, "0"]
    ports: ["127.0.0.1:8000:8000"]
    environment:
      <<: [*redis-url, *api-key]
      FOGLINE_READ_KEY: ${FOGLINE_READ_KEY:?set FOGLINE_READ_KEY in .env, for Prometheus}
      FOGLINE_DATABASE_URL: postgresql://fogline:${POSTGRES_PASSWORD:?run make .env, or set POSTGRES_PASSWORD in it, in letters and digits}@postgres/fogline
    depends_on: [redis, postgres]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz')"]
      start_period: 30s

  worker:
    <<: [*fogline, *site]
    command: [worker]
    environment: *redis-url

  gpu-worker:
    <<: [*fogline, *site]
    profiles: [gpu]
    build: {context: ., dockerfile: docker/Dockerfile, args: {EXTRAS: "[gpu]"}}
    command: [worker]
    environment:
      <<: *redis-url
      FOGLINE_DEVICE: cuda
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu, compute, utility, video]}]

  simulator:
    <<: *fogline
    profiles: [demo]
    command: [demo, --join, "http://api:8000", --host, simulator, --port, "8080"]
    environment: *api-key
    depends_on: [api]

  redis:
    <<: *confined
    image: valkey/valkey:9
    user: valkey
    environment:
      REDIS_PASSWORD: ${REDIS_PASSWORD:?}
    # The password goes in on standard input, to stay out of the process list.
    command:
      - sh
      - -c
      - |
        exec valkey-server - <<END
        requirepass $$REDIS_PASSWORD
        appendonly yes
        appendfsync always
        maxmemory-policy noeviction
        save ""
        END
    volumes: ["redis:/data"]

  postgres:
    <<: *confined
    image: postgres:18
    user: postgres
    shm_size: 256m
    environment:
      POSTGRES_USER: fogline
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["postgres:/var/lib/postgresql"]

  # It has no login, so it is not published.
  prometheus:
    <<: *confined
    image: prom/prometheus:v3.5.0
    secrets: [read-key]
    volumes: ["./docker/prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]

  # Grafana sends the same alerts, unless GRAFANA_ALERTS is false.
  alertmanager:
    <<: *confined
    profiles: [alertmanager]
    image: prom/alertmanager:v0.28.1
    command:
      - --config.file=/etc/alertmanager/alertmanager.yml
      - --storage.path=/alertmanager
      - --cluster.listen-address=
    configs: [{source: alert-webhook-url, target: /run/secrets/alert-webhook-url}]
    volumes: ["./docker/prometheus:/etc/alertmanager:ro", "alertmanager:/alertmanager"]

  grafana:
    <<: *confined
    image: grafana/grafana:12.4.0
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set GRAFANA_PASSWORD in .env}
      ALERT_WEBHOOK_URL: *alert-webhook-url
      GF_UNIFIED_ALERTING_EXECUTE_ALERTS: ${GRAFANA_ALERTS:-true}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/corridor.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_SECURITY_DISABLE_GRAVATAR: "true"
    volumes:
      - ./docker/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./docker/grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    depends_on: [prometheus]

secrets:
  read-key: {environment: FOGLINE_READ_KEY}

# Not a secret, because a secret cannot have a default.
configs:
  alert-webhook-url: {content: *alert-webhook-url}

volumes:
  redis:
  postgres:
  prometheus:
  alertmanager:
  grafana:
