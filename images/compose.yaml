# Redis, the app and a worker, whose boxes are containers beside it. See docs/fleet.md.

x-switchboard: &switchboard
  image: switchboard
  init: true
  restart: unless-stopped
  stop_grace_period: 1m
  security_opt: [no-new-privileges]
  depends_on:
    redis:
      condition: service_healthy

services:
  redis:
    image: redis:7
    command: redis-server --port 0 --unixsocket /data/redis.sock --unixsocketperm 666 --dir /data --appendonly yes --maxmemory-policy noeviction
    network_mode: none
    restart: unless-stopped
    volumes: ["redis:/data"]
    healthcheck:
      test: redis-cli -s /data/redis.sock ping | grep -q PONG
      interval: 1s
      retries: 300

  app:
    <<: *switchboard
    build:
      context: ..
      dockerfile: images/app.Dockerfile
    command: app
    read_only: true
    cap_drop: [ALL]
    # To read settings that only their owner may read.
    cap_add: [DAC_OVERRIDE]
    ports: ["127.0.0.1:3000:3000"]
    environment:
      PORT: "3000"
      SWITCHBOARD_REDIS_URL: /run/redis/redis.sock
    volumes:
      # The directory that holds .env, switchboard.yml and the private key.
      - ${SWITCHBOARD_HOME:-..}:/etc/switchboard:ro
      - redis:/run/redis:ro
      - data:/var/lib/switchboard

  worker:
    <<: *switchboard
    command: worker
    environment:
      PORT: "0"
      SWITCHBOARD_REDIS_URL: /run/redis/redis.sock
      SWITCHBOARD_DATA_VOLUME: switchboard-data
      DOCKER_HOST: unix:///var/run/docker.sock
    volumes:
      - ${SWITCHBOARD_HOME:-..}:/etc/switchboard:ro
      - redis:/run/redis:ro
      - data:/var/lib/switchboard
      - ${DOCKER_SOCKET:-/var/run/docker.sock}:/var/run/docker.sock

volumes:
  redis:
  data:
    name: switchboard-data
