# The agent box. Node and pi are mounted read-only when it starts, so it needs only the libraries that Node links to.
ARG BASE=node:24-bookworm
FROM ${BASE}
USER root
RUN ldconfig -p | grep -q 'libstdc++\.so\.6' \
  || (apt-get update && apt-get install -y --no-install-recommends libstdc++6 && rm -rf /var/lib/apt/lists)
USER 60901:60901
