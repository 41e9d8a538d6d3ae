# See docs/deploying.md. More workers: docker compose up -d --scale worker=4
name: fogline

x-fogline: &fogline
  build: {context: ., dockerfile: docker/Dockerfile}
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on: [redis]

x-redis-url: &redis-url
  FOGLINE_REDIS_URL: redis://:${REDIS_PASSWORD:?set REDIS_PASSWORD in .env, in letters and digits}@redis:6379

services:
  api:
    <<: *fogline
    command: [serve, --host, 0.0.0.0, --workers, "0"]
    # A folder, not single files: an editor that replaces a file would cut it off from the container.
    volumes: ["./site:/site:ro"]
    working_dir: /site
    ports: ["127.0.0.1:8000:8000"]
    environment:
      <<: *redis-url
      FOGLINE_API_KEY: ${FOGLINE_API_KEY:?set FOGLINE_API_KEY in .env}
      FOGLINE_READ_KEY: ${FOGLINE_READ_KEY:-}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz')"]
      start_period: 30s

  worker:
    <<: *fogline
    command: [worker]
    environment: *redis-url

  redis:
    image: valkey/valkey:9
    restart: unless-stopped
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

volumes:
  redis:
