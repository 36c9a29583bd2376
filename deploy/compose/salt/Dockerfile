# Unmodified Salt, as the master or a minion of the stack in docker-compose.yml.
FROM python:3.11.14-bookworm AS build
RUN python -m venv /opt/salt && /opt/salt/bin/pip install --no-cache-dir salt==3007.17

FROM python:3.11.14-slim-bookworm
# Salt needs ps to inspect its own processes.
RUN apt-get update && apt-get install -y --no-install-recommends procps && rm -rf /var/lib/apt/lists/*
RUN useradd --uid 10001 --user-group --create-home salt \
  && mkdir -p /etc/salt/minion.d /var/run/salt/master /var/cache/salt/master/jobs /var/log/salt \
  && chown -R salt:salt /etc/salt /var/run/salt /var/cache/salt /var/log/salt
COPY --from=build /opt/salt /opt/salt
COPY sample-deployment /usr/local/bin/
RUN chmod 755 /usr/local/bin/sample-deployment
ENV PATH=/opt/salt/bin:$PATH
USER salt
