# uWebSockets.js needs glibc 2.38 or later, so neither Alpine nor Debian 12 will do.
ARG BASE_IMAGE=node:24-trixie-slim
ARG UV_IMAGE=astral/uv:0.13

FROM ${UV_IMAGE} AS uv

FROM ${BASE_IMAGE} AS build
WORKDIR /opt/mcp-hub
COPY package.json package-lock.json ./
RUN npm ci --omit=dev --ignore-scripts --no-audit --no-fund
COPY . .
RUN npm run build && rm -r src scripts

FROM ${BASE_IMAGE}
# Python is for uvx servers, and git for servers that are installed from a repository.
RUN apt-get update \
  && apt-get install -y --no-install-recommends ca-certificates git python3 tini \
  && rm -rf /var/lib/apt/lists/* \
  && install -d -o node -g node -m 700 /data \
  && ln -s /opt/mcp-hub/bin/mcp-hub.js /usr/local/bin/mcp-hub
COPY --from=uv /uv /uvx /usr/local/bin/
COPY --from=build /opt/mcp-hub /opt/mcp-hub
# A checkout made on Windows has no executable bits.
RUN chmod 755 /opt/mcp-hub/bin/mcp-hub.js

# HOME is in the volume too: npx and uvx keep servers there, and some servers keep their data beside themselves.
# MCP_HUB_PORT locks the port, since a hub that moved would leave its published port.
ENV HOME=/data \
  MCP_HUB_HOME=/data \
  MCP_HUB_HOST=0.0.0.0 \
  MCP_HUB_PORT=5005 \
  MCP_HUB_GUESTS=false \
  MCP_HUB_CONTAINER=1
USER node
WORKDIR /data
VOLUME /data
EXPOSE 5005
HEALTHCHECK --interval=30s --timeout=10s --start-period=15s \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.MCP_HUB_PORT}/healthz`).then((answer) => process.exit(answer.ok ? 0 : 1))"]
ENTRYPOINT ["tini", "--", "mcp-hub"]
CMD ["start"]
