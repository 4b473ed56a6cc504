name: webser

x-webser: &webser
  image: webser:local
  pull_policy: never
  init: true
  restart: unless-stopped
  environment:
    WEBSER_URL: https://${WEBSER_HOST:?Set WEBSER_HOST to the name that users will type}
    DATABASE_URL: postgres://webser:${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD to letters and digits}@postgres/webser
    REDIS_URL: redis://redis
  env_file:
    - path: .env
      required: false
  volumes:
    - data:/data
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_started

services:
  web:
    <<: *webser
    build:
      context: ..
      dockerfile: docker/Dockerfile
    command: [serve, --host, 0.0.0.0, --no-workers]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://localhost:8000/healthz')"]
      start_period: 30s

  worker:
    <<: *webser
    command: [worker, --queue, default, --concurrency, "2"]

  trainer:
    <<: *webser
    command: [worker, --queue, training]

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: webser
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the server that first sets the database up answers on its socket only.
      test: [CMD, pg_isready, --host, localhost, --username, webser]
      interval: 5s

  redis:
    image: redis:7
    restart: unless-stopped
    # Messages are only wake-ups, and lost ones are sent again, so nothing needs saving.
    command: [redis-server, --save, ""]

  proxy:
    image: caddy:2
    restart: unless-stopped
    command: [caddy, reverse-proxy, --from, "https://${WEBSER_HOST}", --to, "web:8000"]
    ports: ["80:80", "443:443"]
    volumes:
      - certificates:/data
    depends_on: [web]

volumes:
  data:
  postgres:
  certificates:
