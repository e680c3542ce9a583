# A team's service on one host. docs/team.md says how to start it.
name: npubolt

x-npubolt: &npubolt
  build: .
  env_file: [{path: .env, required: false}] # any other NPUBOLT_* setting
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes: ["data:/var/lib/npubolt"]

x-settings: &settings
  NPUBOLT_DATABASE_URL: postgresql://npubolt:${POSTGRES_PASSWORD:?Set it in .env}@postgres:5432/npubolt
  NPUBOLT_BROKER_URL: redis://:${REDIS_PASSWORD:?Set it in .env}@redis:6379/0
  NPUBOLT_LOG_FORMAT: ${NPUBOLT_LOG_FORMAT:-json}

services:
  migrate:
    <<: *npubolt
    command: [migrate]
    environment: *settings
    depends_on:
      postgres: {condition: service_healthy}

  api:
    <<: *npubolt
    command: [serve, --host, 0.0.0.0, --port, "8000"]
    environment:
      <<: *settings
      # Only this host reaches the port, so whoever says that a request came over TLS is your proxy.
      FORWARDED_ALLOW_IPS: "*"
    ports: ["127.0.0.1:${NPUBOLT_PORT:-8000}:8000"]
    restart: unless-stopped
    stop_grace_period: 30s
    depends_on: &prepared
      migrate: {condition: service_completed_successfully}
      redis: {condition: service_healthy}
    healthcheck:
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:8000/api/v1/ready', trust_env=False).raise_for_status()"]
      interval: 15s
      timeout: 10s
      start_period: 30s

  worker:
    <<: *npubolt
    command: [worker]
    environment: *settings
    deploy:
      replicas: ${NPUBOLT_WORKERS:-2}
    restart: unless-stopped
    stop_grace_period: 75s # keep it longer than NPUBOLT_DRAIN_SECONDS
    depends_on: *prepared
    healthcheck:
      test: [CMD, npubolt-server, workers, --check]
      interval: 30s
      timeout: 20s
      start_period: 180s

  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: npubolt
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    restart: unless-stopped
    healthcheck:
      # Over TCP, on which it does not listen while it first sets itself up.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, npubolt]
      interval: 5s
      start_period: 30s

  redis:
    image: redis:7
    # It carries only wake-ups, so it needs no disk.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?Set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?Set it in .env}
    restart: unless-stopped
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s

volumes:
  data:
  postgres:
