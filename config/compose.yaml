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
    stop_grace_period: 45s
    restart: unless-stopped
    logging:
      driver: local

  sillytavern:
    image: ghcr.io/sillytavern/sillytavern:latest
    ports:
      - '127.0.0.1:8000:8000'
    environment:
      # Docker passes your browser's requests on from the gateway below. This replaces the list in config.yaml.
      SILLYTAVERN_WHITELIST: '["::1", "127.0.0.1", "172.16.205.1"]'
    volumes:
      - sillytavern-config:/home/node/app/config
      - sillytavern-data:/home/node/app/data
      - sillytavern-extensions:/home/node/app/public/scripts/extensions/third-party
    restart: unless-stopped

networks:
  default:
    ipam:
      config:
        # Fixed, so that the whitelist can name the gateway alone, and not the hub with its tools.
        - subnet: 172.16.205.0/24
          gateway: 172.16.205.1

volumes:
  hub:
  sillytavern-config:
  sillytavern-data:
  sillytavern-extensions:
