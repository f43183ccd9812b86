# One container on SQLite:      docker compose up
# Two replicas on PostgreSQL:   POSTGRES_PASSWORD=... docker compose --profile replicas up proxy
# With a camera:                CAMERA_KEY=... FACEODDS_SOURCE=... docker compose --profile camera up

x-faceodds: &faceodds
  build:
    context: .
    args:
      MODEL: ${MODEL:-sface}
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  stop_grace_period: 60s

x-replica: &replica
  <<: *faceodds
  profiles: [replicas]
  environment:
    FACEODDS_API_KEY: ${FACEODDS_API_KEY:-}
    FACEODDS_DATABASE_URL: postgresql://faceodds@postgres/faceodds
    PGPASSWORD: ${POSTGRES_PASSWORD:-}
  # It holds only the key that the first start makes.
  volumes: ["key:/data"]
  depends_on:
    postgres:
      condition: service_healthy

services:
  faceodds:
    <<: *faceodds
    environment:
      FACEODDS_API_KEY: ${FACEODDS_API_KEY:-}
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["data:/data"]

  # docs/guides/cameras.md has the steps. For a second camera, copy it under another name.
  camera:
    <<: *faceodds
    profiles: [camera]
    command: [watch, --name, "${CAMERA_NAME:-Front door}"]
    environment:
      FACEODDS_URL: http://faceodds:8000
      FACEODDS_API_KEY: ${CAMERA_KEY:-}
      FACEODDS_SOURCE: ${FACEODDS_SOURCE:-}
      FACEODDS_MQTT: ${FACEODDS_MQTT:-}
      FACEODDS_WEBHOOK: ${FACEODDS_WEBHOOK:-}
      FACEODDS_WEBHOOK_SECRET: ${FACEODDS_WEBHOOK_SECRET:-}
    # The image's check asks a service, and this container runs none.
    healthcheck:
      disable: true
    depends_on:
      faceodds:
        condition: service_healthy

  replica-1: *replica
  replica-2: *replica

  postgres:
    image: pgvector/pgvector:pg17
    profiles: [replicas]
    environment:
      POSTGRES_USER: faceodds
      # PostgreSQL refuses to start without one.
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}
    volumes: ["postgres:/var/lib/postgresql/data"]
    shm_size: 1gb
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=faceodds]
      interval: 2s
      retries: 30
    restart: unless-stopped

  proxy:
    image: caddy:2
    profiles: [replicas]
    environment:
      REPLICAS: replica-1:8000 replica-2:8000
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["./deploy/Caddyfile:/etc/caddy/Caddyfile:ro"]
    depends_on: [replica-1, replica-2]
    restart: unless-stopped

volumes:
  data:
  key:
  postgres:
