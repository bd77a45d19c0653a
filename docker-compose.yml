# One gateway, which prints its keys at the first start:
#   docker compose up
# Two replicas on Valkey. They must share their keys, so first add [[keys]] to config/intentgate.toml:
#   VALKEY_PASSWORD=… docker compose --profile replicas up replica-1 replica-2

x-gateway: &gateway
  build: .
  image: intentgate
  command: [serve, --config, /config/intentgate.toml]
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-replica: &replica
  <<: *gateway
  profiles: [replicas]
  environment:
    # Links lead to the first replica, whichever made them.
    INTENTGATE_SERVER__PUBLIC_URL: ${PUBLIC_URL:-http://localhost:8081}
    INTENTGATE_STORE__URL: redis://valkey:6379
    INTENTGATE_STORE__PASSWORD: ${VALKEY_PASSWORD:-local-only}
    INTENTGATE_SIGNING__KEY_FILE: /keys/signing.pem
  depends_on:
    valkey:
      condition: service_healthy

services:
  gateway:
    <<: *gateway
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["./config:/config:ro", "data:/data"]

  replica-1:
    <<: *replica
    ports: ["127.0.0.1:8081:8080"]
    volumes: ["./config:/config:ro", "keys:/keys", "data-1:/data"]

  replica-2:
    <<: *replica
    ports: ["127.0.0.1:8082:8080"]
    volumes: ["./config:/config:ro", "keys:/keys", "data-2:/data"]

  valkey:
    image: valkey/valkey:8
    profiles: [replicas]
    restart: unless-stopped
    # Every write is synced, so that a crash renews no daily budget and reopens no conversation.
    command: [valkey-server, --requirepass, "${VALKEY_PASSWORD:-local-only}", --appendonly, "yes", --appendfsync, always]
    environment:
      REDISCLI_AUTH: ${VALKEY_PASSWORD:-local-only}
    healthcheck:
      test: [CMD-SHELL, 'valkey-cli ping | grep PONG']
      interval: 2s
    volumes: ["valkey:/data"]

volumes:
  data:
  data-1:
  data-2:
  keys:
  valkey:
