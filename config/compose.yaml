# mcp-hub beside SillyTavern. From the repository's folder:
#   docker compose -f config/compose.yaml up -d --build
#   docker logs mcp-hub
name: mcp-hub

services:
  mcp-hub:
    build: ..
    container_name: mcp-hub
    ports:
      # The browser connects here itself. Without "127.0.0.1:", Docker opens the port to the whole network.
      - '127.0.0.1:5005:5005'
    volumes:
      - hub:/data
    stop_grace_period: 20s
    restart: unless-stopped
    logging:
      driver: local

  sillytavern:
    image: ghcr.io/sillytavern/sillytavern:latest
    ports:
      - '127.0.0.1:8000:8000'
    volumes:
      - sillytavern-config:/home/node/app/config
      - sillytavern-data:/home/node/app/data
      - sillytavern-extensions:/home/node/app/public/scripts/extensions/third-party
    restart: unless-stopped

volumes:
  hub:
  sillytavern-config:
  sillytavern-data:
  sillytavern-extensions:
