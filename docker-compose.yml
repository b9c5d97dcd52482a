# Perdure's production shape on one host. See docs/deployment.md.
#
#   cp .env.example .env      then set the model and the three secrets
#   docker compose up --detach --build --scale worker=3

name: perdure

x-temporal-tools: &temporal-tools
  image: temporalio/admin-tools:1.31.2
  restart: on-failure:5
  volumes:
    - ./deploy:/deploy:ro

x-health: &health
  interval: 5s
  timeout: 5s
  retries: 12
  start_period: 60s

services:
  worker: &worker
    build: .
    command: [perdure, worker, --health-file, /tmp/healthy]
    restart: unless-stopped
    init: true
    # A worker drains for up to 30 s after SIGTERM.
    stop_grace_period: 100s
    deploy:
      replicas: 2
    # The whole file, since nobody can list the names in LLM_PROFILES__*, OTEL_* and PERDURE_SECRETS beforehand.
    env_file:
      - {path: .env, required: false}
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      PERDURE_DATABASE_URL: postgresql://perdure:${PERDURE_POSTGRES_PASSWORD:?set it in .env}@postgres:5432/perdure
      PERDURE_BLOB_URL: s3://perdure/blobs
      # Not as AWS_*, which are left to your tools.
      PERDURE_BLOB_ENDPOINT_URL: http://seaweedfs:8333
      PERDURE_BLOB_ACCESS_KEY_ID: perdure
      PERDURE_BLOB_SECRET_ACCESS_KEY: ${SEAWEEDFS_SECRET_KEY:?set it in .env}
      PERDURE_BLOB_REGION: us-east-1
      PERDURE_HOME: /var/lib/perdure
      PERDURE_TEMPORAL_UI: ${PERDURE_TEMPORAL_UI:-http://127.0.0.1:${TEMPORAL_UI_PORT:-8233}}
      # What .env may hold for other servers.
      TEMPORAL_POSTGRES_PASSWORD: ""
      TEMPORAL_NAMESPACE: ""
      TEMPORAL_API_KEY: ""
      # These have no value here, so the shell can set them too. Endpoints and their keys come from .env alone:
      # a container cannot tell which value came from where, and would send .env's key to the shell's endpoint.
      LLM_API:
      LLM_MODEL:
      LLM_CONTEXT_WINDOW:
      LLM_MAX_OUTPUT_TOKENS:
      LLM_TOOL_CALL_PARSER:
      LLM_TIMEOUT:
      LLM_MAX_CONCURRENCY:
      LLM_OPTIONS:
      LLM_INPUT_PRICE:
      LLM_CACHED_INPUT_PRICE:
      LLM_CACHE_WRITE_PRICE:
      LLM_OUTPUT_PRICE:
      LLM_FALLBACK:
      LLM_EARLY_TURN:
      LLM_CHECK_GUESSES:
      PERDURE_APP:
      PERDURE_TIMEZONE:
      PERDURE_DATABASE_CONNECTIONS:
      PERDURE_SECRETS:
      PERDURE_ENCRYPTION_KEY:
      PERDURE_CAPTURE:
      PERDURE_LOG_LEVEL:
      PERDURE_PUBLIC_URL:
      PERDURE_MAX_LIVE_MISSIONS:
      PERDURE_MAX_REQUESTS:
      PERDURE_MAX_BODY_MIB:
      PERDURE_MAX_UPLOAD_MIB:
      PERDURE_WEBHOOK_ALLOW:
      OTEL_EXPORTER_OTLP_ENDPOINT:
      OTEL_EXPORTER_OTLP_HEADERS:
    extra_hosts:
      # For a model server on the Docker host. Only Docker Desktop defines this name by itself.
      - host.docker.internal:host-gateway
    healthcheck:
      <<: *health
      # A healthy worker touches the file every 5 s.
      test: [CMD, python, -c, "import os, sys, time; sys.exit(time.time() - os.path.getmtime('/tmp/healthy') > 20)"]
      retries: 3
    depends_on:
      postgres: {condition: service_healthy}
      temporal-namespace: {condition: service_completed_successfully}
      seaweedfs-bucket: {condition: service_completed_successfully}

  # For more copies, put a load balancer in the place of the published port.
  server:
    <<: *worker
    command: [perdure, serve, --no-worker, --host, 0.0.0.0]
    deploy:
      replicas: 1
    ports:
      - 127.0.0.1:${PERDURE_SERVER_PORT:-8000}:8000
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import http.client as h, sys; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/healthz'); sys.exit(c.getresponse().status != 200)"]

  postgres:
    image: postgres:18.6
    command: [postgres, -c, max_connections=300]
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_PASSWORD: ${PERDURE_POSTGRES_PASSWORD:?set it in .env}
      POSTGRES_USER: perdure
      POSTGRES_DB: perdure
    ports:
      - 127.0.0.1:${PERDURE_POSTGRES_PORT:-5432}:5432
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      <<: *health
      # By TCP, because the image's first-run set-up already answers on the socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=perdure]

  # Temporal has a server of its own, so that workers hold no password to its data, and cannot use up its
  # connections however many they are.
  temporal-postgres:
    image: postgres:18.6
    command: [postgres, -c, max_connections=200]
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_PASSWORD: ${TEMPORAL_POSTGRES_PASSWORD:?set it in .env}
      POSTGRES_USER: temporal
    volumes:
      - temporal-postgres:/var/lib/postgresql
    healthcheck:
      <<: *health
      test: [CMD, pg_isready, --host=127.0.0.1, --username=temporal]

  temporal-schema:
    <<: *temporal-tools
    entrypoint: [/bin/sh, /deploy/temporal-schema.sh]
    environment:
      SQL_PASSWORD: ${TEMPORAL_POSTGRES_PASSWORD:?set it in .env}
    depends_on:
      temporal-postgres: {condition: service_healthy}

  temporal:
    image: temporalio/server:1.31.2
    restart: unless-stopped
    environment:
      DB: postgres12
      DB_PORT: 5432
      POSTGRES_SEEDS: temporal-postgres
      POSTGRES_USER: temporal
      POSTGRES_PWD: ${TEMPORAL_POSTGRES_PASSWORD:?set it in .env}
      BIND_ON_IP: 0.0.0.0
      DYNAMIC_CONFIG_FILE_PATH: /deploy/temporal-dynamic-config.yaml
      # Fixed for good by the first start.
      NUM_HISTORY_SHARDS: 16
    ports:
      - 127.0.0.1:${TEMPORAL_PORT:-7233}:7233
    volumes:
      - ./deploy:/deploy:ro
    healthcheck:
      <<: *health
      test: [CMD, nc, -z, 127.0.0.1, "7233"]
    depends_on:
      temporal-schema: {condition: service_completed_successfully}

  temporal-namespace:
    <<: *temporal-tools
    entrypoint: [/bin/sh, /deploy/temporal-namespace.sh]
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    depends_on:
      temporal: {condition: service_healthy}

  temporal-ui:
    image: temporalio/ui:2.49.1
    restart: unless-stopped
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    ports:
      - 127.0.0.1:${TEMPORAL_UI_PORT:-8233}:8080
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8080/"]
    depends_on:
      temporal: {condition: service_healthy}

  seaweedfs:
    image: chrislusf/seaweedfs:4.18
    command:
      # Not `mini`, whose admin service listens on every interface whatever it is told.
      - server
      - -dir=/data
      # Only S3 checks credentials, so the parts behind it stay inside the container.
      - -ip=127.0.0.1
      - -ip.bind=127.0.0.1
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port.iceberg=0
      - -master.peers=none
      - -master.telemetry=false
      # The image's defaults reserve 1 GB of disk for each volume.
      - -master.volumePreallocate=false
      - -master.volumeSizeLimitMB=128
      - -volume.max=0
      - -volume.preStopSeconds=0
    restart: unless-stopped
    environment:
      AWS_ACCESS_KEY_ID: perdure
      AWS_SECRET_ACCESS_KEY: ${SEAWEEDFS_SECRET_KEY:?set it in .env}
    ports:
      - 127.0.0.1:${SEAWEEDFS_PORT:-8333}:8333
    volumes:
      - seaweedfs:/data
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]
    depends_on:
      seaweedfs-sync: {condition: service_completed_successfully}

  seaweedfs-sync:
    build: .
    entrypoint: [python, /deploy/sync_writes.py]
    command: [/data]
    # The files are SeaweedFS's.
    user: root
    network_mode: none
    volumes:
      - seaweedfs:/data
      - ./deploy:/deploy:ro

  seaweedfs-bucket:
    build: .
    entrypoint: [python, /deploy/create_bucket.py]
    restart: on-failure:5
    environment:
      PERDURE_BLOB_URL: s3://perdure/blobs
      AWS_ENDPOINT_URL: http://seaweedfs:8333
      AWS_ACCESS_KEY_ID: perdure
      AWS_SECRET_ACCESS_KEY: ${SEAWEEDFS_SECRET_KEY:?set it in .env}
      AWS_DEFAULT_REGION: us-east-1
    volumes:
      - ./deploy:/deploy:ro
    depends_on:
      seaweedfs: {condition: service_healthy}

volumes:
  postgres:
  temporal-postgres:
  seaweedfs:
