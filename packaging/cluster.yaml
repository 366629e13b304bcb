# The pipeline of the workers in compose.yaml.
cluster: true
nats:
  url: nats://nats1:4222,nats://nats2:4222,nats://nats3:4222
  token: ${NATS_TOKEN}
listen: 0.0.0.0:8420
access:
  users:
    admin: {password: "${ADMIN_PASSWORD}", right: administer}
sources:
  frames:
    type: nats
  # lobby: rtsp://10.0.0.21/stream2
