# The exporter's image is the last stage. `--target grafana` is Grafana with both plugins.

FROM node:22.22.0-bookworm-slim AS packages
WORKDIR /src
COPY package.json package-lock.json ./

FROM packages AS build
RUN npm ci --ignore-scripts
COPY tsconfig.json LICENSE ./
COPY exporter exporter
COPY grafana-plugin grafana-plugin
RUN npx tsx exporter/build.ts && npx tsx grafana-plugin/build.ts

FROM packages AS runtime-packages
# Native modules come built for every system, and types and source maps outweigh the code.
RUN npm ci --omit=dev --ignore-scripts \
  && find node_modules -type f \( -name '*.ts' -o -name '*.map' \) -delete \
  && find node_modules -type f -name '*.node' \( ! -path '*linux*' -o -path '*musl*' \) -delete

FROM grafana/grafana:12.4.10 AS grafana
COPY --from=build /src/grafana-plugin/dist/saltscope-progress-panel /var/lib/grafana/plugins/saltscope-progress-panel
COPY --from=build /src/grafana-plugin/dist/saltscope-live-datasource /var/lib/grafana/plugins/saltscope-live-datasource
ENV GF_PLUGINS_ALLOW_LOADING_UNSIGNED_PLUGINS=saltscope-progress-panel,saltscope-live-datasource

# Not Alpine: the store's native module has no build for it on arm64.
FROM debian:12.12-slim AS exporter
RUN useradd --uid 10001 --user-group --no-create-home saltscope \
  && install -d -o saltscope -g saltscope /var/lib/saltscope
COPY --from=packages /usr/local/bin/node /usr/local/bin/node
COPY --from=runtime-packages /src/node_modules /opt/saltscope/node_modules
COPY --from=build /src/package.json /src/LICENSE /opt/saltscope/
COPY --from=build /src/exporter/dist /opt/saltscope/exporter/dist
RUN ln -s /opt/saltscope/exporter/dist/saltscope.js /usr/local/bin/saltscope
ENV SALTSCOPE_LISTEN=0.0.0.0:9736 SALTSCOPE_DATA_DIR=/var/lib/saltscope
USER 10001:10001
VOLUME /var/lib/saltscope
EXPOSE 9736
ENTRYPOINT ["saltscope"]
CMD ["run"]
