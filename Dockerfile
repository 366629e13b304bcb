# Untested: this image has never been built. docs/installing.md says how it is meant to be used.
FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=v0.0.0
RUN make package VERSION=$VERSION

FROM debian:12-slim
RUN --mount=from=build,source=/src/dist,target=/dist \
    apt-get update && \
    apt-get install -y --no-install-recommends /dist/streamrec_*.deb && \
    rm -rf /var/lib/apt/lists/*
USER streamrec
ENV STATE_DIRECTORY=/var/lib/streamrec
VOLUME /var/lib/streamrec
WORKDIR /var/lib/streamrec
ENTRYPOINT ["streamrec"]
CMD ["run", "-c", "/etc/streamrec/pipeline.yaml"]
