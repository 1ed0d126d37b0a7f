# The full stack. Put the three secrets in .env first: docs/deployment.md has the command.
name: haystack

x-haystack: &haystack
  build: .
  init: true
  restart: unless-stopped
  volumes: [data:/data, cache:/cache]
  environment:
    HAYSTACK_DATABASE_URL: postgresql://haystack:${POSTGRES_PASSWORD:?}@postgres/haystack
    HAYSTACK_REDIS_URL: redis://:${REDIS_PASSWORD:?}@redis/0
    HAYSTACK_SOLR_URL: http://solr:8983/solr/haystack
    HAYSTACK_DECODER_URLS: ${DECODER_URLS:-http://decoder:8001}
    HAYSTACK_DECODER_TOKEN: ${DECODER_TOKEN:?}
    HAYSTACK_PUBLIC_URL: ${PUBLIC_URL:-http://127.0.0.1:${WEB_PORT:-8000}}
    HAYSTACK_ALLOW_PRIVATE_URLS: ${ALLOW_PRIVATE_URLS:-false}
    HAYSTACK_TRUSTED_PROXIES: ${TRUSTED_PROXIES:-127.0.0.1}

x-after-web: &after-web
  <<: *haystack
  # The web server creates the tables.
  depends_on:
    web: {condition: service_healthy}
  healthcheck:
    test: [CMD, haystack, ping]
    interval: 60s
    start_period: 30s

x-decoder: &decoder
  build: .
  init: true
  restart: unless-stopped
  command: [decoder, --host, 0.0.0.0, --port, "8001"]
  volumes: [cache:/cache]
  environment:
    HAYSTACK_DECODER_TOKEN: ${DECODER_TOKEN:?}
  healthcheck:
    test: [CMD, haystack, ping, "http://127.0.0.1:8001"]
    start_period: 30m

services:
  web:
    <<: *haystack
    command: [web, --host, 0.0.0.0, --port, "8000"]
    ports: ["${WEB_HOST:-127.0.0.1}:${WEB_PORT:-8000}:8000"]
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_healthy}
      solr: {condition: service_healthy}
    healthcheck:
      test: [CMD, haystack, ping, "http://127.0.0.1:8000"]
      start_period: 10m

  # docker compose up --scale worker=4
  worker:
    <<: *after-web
    command: [worker]
    stop_grace_period: 30s

  scheduler:
    <<: *after-web
    command: [scheduler]

  decoder: *decoder

  # docker compose --profile gpu up, with DECODER_URLS=http://decoder-gpu:8001 in .env
  decoder-gpu:
    <<: *decoder
    profiles: [gpu]
    build:
      context: .
      args: {EXTRA_PACKAGES: nvidia-cublas-cu12}
    environment:
      HAYSTACK_DECODER_TOKEN: ${DECODER_TOKEN:?}
      HAYSTACK_TEXT_DEVICE: cuda
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

  postgres:
    image: postgres:18
    restart: unless-stopped
    command: [postgres, --max_connections=300]
    environment:
      POSTGRES_USER: haystack
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: [postgres:/var/lib/postgresql]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, haystack]
      interval: 5s

  # It saves nothing, because it holds nothing that the database can't tell again.
  redis:
    image: redis:8
    restart: unless-stopped
    command: [redis-server, --requirepass, "${REDIS_PASSWORD:?}", --save, ""]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?}
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep PONG]
      interval: 5s

  # It has no password, so it is on a network that only Haystack's containers join.
  solr:
    image: solr:9.10.1
    restart: unless-stopped
    # The core's copy of the configuration is made afresh, so that it follows an upgrade.
    command:
      - bash
      - -c
      - precreate-core haystack /configset && cp -r /configset/conf /var/solr/data/haystack && exec solr-foreground
    environment:
      SOLR_HEAP: 2g
      SOLR_REQUESTLOG_ENABLED: "false"
    volumes: [solr:/var/solr, ./solr:/configset:ro]
    healthcheck:
      test: [CMD, wget, --quiet, --output-document=-, "http://127.0.0.1:8983/solr/haystack/select?q=*:*&rows=0"]
      interval: 10s
      start_period: 1m

volumes:
  data:
  cache:
  postgres:
  solr:
