# The app and the worker. Build it from the repository's root: docker build -f images/app.Dockerfile .
# Agent boxes mount this image's Node and pi, so the last check below covers them too.
ARG BASE=node:24-bookworm-slim
FROM ${BASE}
RUN command -v git \
  || (apt-get update && apt-get install -y --no-install-recommends git ca-certificates && rm -rf /var/lib/apt/lists)

WORKDIR /opt/switchboard
COPY package.json package-lock.json ./
# A base may bring the dependencies, for a build with no network. The image has a Node of its own.
RUN [ -d node_modules ] \
  || (npm ci --omit=dev --ignore-scripts --no-audit --no-fund && rm -rf node_modules/node-linux-* ~/.npm)
COPY . .
RUN node harness/sandbox/prove-pi.ts

ENV HOST=0.0.0.0 SWITCHBOARD_DATA_DIR=/var/lib/switchboard
WORKDIR /etc/switchboard
ENTRYPOINT ["node", "/opt/switchboard/app/main/cli.ts"]
CMD ["app"]
