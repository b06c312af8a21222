# docker compose up --detach                                    on the CPU
# docker compose --profile gpu up --detach --scale worker=0     with the worker on an NVIDIA GPU
name: unbraid

x-process: &process
  build: .
  env_file: .env
  depends_on:
    redis: {condition: service_healthy}
  restart: unless-stopped
  init: true
  stop_grace_period: 30s
  read_only: true
  tmpfs: [/tmp]
  volumes: [data:/data]
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  logging: &logging
    driver: local
  # A language model on this machine is at host.docker.internal, not at localhost.
  extra_hosts: [host.docker.internal:host-gateway]
  healthcheck:
    interval: 15s  # The check itself is the image's: /healthz.

x-settings: &settings
  REDIS_URL: redis://redis:6379

# Only the gateway needs the platforms' tokens.
x-settings-without-tokens: &settings-without-tokens
  <<: *settings
  SLACK_BOT_TOKEN: ""
  SLACK_APP_TOKEN: ""
  DISCORD_TOKEN: ""

services:
  gateway:
    <<: *process
    command: [gateway]
    environment: *settings

  worker:
    <<: *process
    command: [worker]
    environment:
      <<: *settings-without-tokens
      OMP_NUM_THREADS: "1"  # For more cores, run more workers.

  worker-gpu:
    <<: *process
    profiles: [gpu]
    build:
      context: .
      args: {DEVICE: cuda, EXTRAS: minilm}
    command: [worker]
    environment:
      <<: *settings-without-tokens
      UNBRAID_DEVICE: cuda
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: 1, capabilities: [gpu]}

  scheduler:
    <<: *process
    command: [scheduler]
    environment: *settings-without-tokens

  # It has no password, so no port is published. The slow log would keep copies of messages.
  redis:
    image: redis:7.2-alpine
    command: [
      redis-server, --appendonly, "yes", --appendfsync, always, --save, "",
      --maxmemory-policy, noeviction, --slowlog-log-slower-than, "-1",
    ]
    restart: unless-stopped
    volumes: [redis:/data]
    logging: *logging
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s
      start_period: 10m

  # Erased text stays in the append-only file until that is rewritten.
  redis-rewrite:
    image: redis:7.2-alpine
    command: [redis-cli, -h, redis, -r, "-1", -i, "3600", BGREWRITEAOF]
    depends_on:
      redis: {condition: service_healthy}
    restart: unless-stopped
    init: true
    logging: *logging

volumes:
  data:
  redis:
