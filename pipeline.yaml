# The default pipeline, which the streamrec binary embeds. A file of your own
# needs only the sections that differ: most sites write just "sources".
# docs/pipeline.md lists every setting, and "streamrec check" finds mistakes.

# model: site.model            # from "streamrec train"; without it, the starter model

# record: true                 # keep a snapshot and a clip of each event, for the page

# nats:
#   url: nats://10.0.0.5:4222  # without it, an embedded server on 127.0.0.1:4222
# cluster: true                # share the cameras with other machines on that server

# A source's name is its camera's name.
sources:
  # Any camera whose frames are published on streamrec.frames.<camera>.
  frames:
    type: nats

  # lobby:
  #   type: rtsp
  #   url: rtsp://10.0.0.21/stream2
  #   user: viewer
  #   password: ${LOBBY_PASSWORD}

# Each camera gets its own copy of the stages. A stage's type is its name, and
# it reads the stage above it, unless "type" or "from" says otherwise. Settings
# that shape features come from the model.
stages:
  prepare:       # size, rate and masks
  trajectories:  # dense flow, tracks and their descriptors
  flip:          # makes left and right alike
  parts:         # groups tracks into motion parts, and weighs them
  fisher:        # encodes sliding windows
  classify:      # scores each label
  events:        # start, update and end

sinks:
  nats:          # streamrec.detections.<camera>.<label>
  # jsonl:
  #   path: events.jsonl
  # mqtt:        # with Home Assistant discovery
  #   url: mqtt://10.0.0.5:1883
  # webhook:
  #   url: https://alerts.example.com/streamrec
  #   secret: ${WEBHOOK_SECRET}

# A model or any stage's settings, for one camera or for a pattern.
# cameras:
#   lobby:
#     prepare:
#       masks: [[[0, 0], [0.3, 0], [0.3, 0.1], [0, 0.1]]]
#     events:
#       labels: {fight: {threshold: 0.8}}
#   "ward-*":
#     model: falls.model
