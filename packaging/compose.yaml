# Three NATS servers and two workers. Untested: it has never been started.
name: streamrec

x-nats: &nats
  image: nats:2.15-alpine
  command: [--config, /etc/nats/cluster.conf]
  configs: [{source: nats, target: /etc/nats/cluster.conf}]
  restart: unless-stopped
  healthcheck:
    test: [CMD, wget, -q, --spider, "http://127.0.0.1:8222/healthz"]
    interval: 5s
    start_period: 30s

x-worker: &worker
  build: ..
  restart: unless-stopped
  environment:
    NATS_TOKEN: ${NATS_TOKEN:?choose a token of letters and digits}
    ADMIN_PASSWORD: ${ADMIN_PASSWORD:?choose a password of 12 characters or more}
  configs: [{source: pipeline, target: /etc/streamrec/pipeline.yaml}]
  depends_on:
    nats1: {condition: service_healthy}
    nats2: {condition: service_healthy}
    nats3: {condition: service_healthy}

services:
  nats1:
    <<: *nats
    environment: {SERVER_NAME: nats1}
    volumes: ["nats1:/data"]
    ports: ["127.0.0.1:4222:4222"]
  nats2:
    <<: *nats
    environment: {SERVER_NAME: nats2}
    volumes: ["nats2:/data"]
  nats3:
    <<: *nats
    environment: {SERVER_NAME: nats3}
    volumes: ["nats3:/data"]
  # A worker is named after its host.
  east:
    <<: *worker
    hostname: east
    volumes: ["east:/var/lib/streamrec"]
    ports: ["127.0.0.1:8420:8420"]
  west:
    <<: *worker
    hostname: west
    volumes: ["west:/var/lib/streamrec"]

configs:
  pipeline:
    file: cluster.yaml
  nats:
    content: |
      server_name: $$SERVER_NAME
      http: 127.0.0.1:8222
      max_payload: 8MB
      authorization { token: "${NATS_TOKEN}" }
      jetstream { store_dir: /data, sync_interval: always }
      cluster {
        name: site
        listen: 0.0.0.0:6222
        authorization { user: route, password: "${ROUTE_PASSWORD:?choose a password of letters and digits}" }
        routes: [
          "nats://route:${ROUTE_PASSWORD}@nats1:6222"
          "nats://route:${ROUTE_PASSWORD}@nats2:6222"
          "nats://route:${ROUTE_PASSWORD}@nats3:6222"
        ]
      }

volumes: {nats1: {}, nats2: {}, nats3: {}, east: {}, west: {}}
