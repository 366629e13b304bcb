# scripts/package fills in the variables and dist/completion.
name: streamrec
arch: ${ARCH}
version: ${VERSION}
version_schema: none
section: video
priority: optional
maintainer: streamrec maintainers
license: Apache-2.0
description: |
  action recognition on surveillance cameras
  Recognises actions in RTSP, MJPEG and USB video on a CPU, and publishes
  them on NATS, MQTT and webhooks.
depends:
  - adduser
  - ca-certificates
  - ffmpeg
  - ${LIBRARIES}
umask: 0o022
contents:
  - {src: bin/streamrec, dst: /usr/bin/streamrec}
  - {src: bin/streamrec-cv, dst: /usr/bin/streamrec-cv}
  - {src: pipeline.yaml, dst: /etc/streamrec/pipeline.yaml, type: config}
  - {src: packaging/streamrec.service, dst: /lib/systemd/system/streamrec.service}
  - {src: dist/completion/bash, dst: /usr/share/bash-completion/completions/streamrec}
  - {src: dist/completion/zsh, dst: /usr/share/zsh/vendor-completions/_streamrec}
  - {src: dist/completion/fish, dst: /usr/share/fish/vendor_completions.d/streamrec.fish}
  - {src: docs/*, dst: /usr/share/doc/streamrec/}
  - {src: schemas/*, dst: /usr/share/streamrec/schemas/}
  - {src: LICENSE, dst: /usr/share/doc/streamrec/copyright}
scripts:
  postinstall: packaging/postinst
  preremove: packaging/prerm
  postremove: packaging/postrm
