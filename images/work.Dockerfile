# The work box. The tool host is mounted read-only when it starts; the base supplies the repository's tool chain.
ARG BASE=node:24-bookworm
FROM ${BASE}
USER root
RUN (command -v git && command -v bash && ldconfig -p | grep -q 'libstdc++\.so\.6') \
  || (apt-get update && apt-get install -y --no-install-recommends git bash libstdc++6 && rm -rf /var/lib/apt/lists)
USER 60901:60901
