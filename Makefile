GOLANGCI_LINT ?= go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.12.2
# The last tag, with the commits since. "make package VERSION=v1.2.3" names another.
VERSION ?= $(shell git describe --tags --match 'v[0-9]*' 2>/dev/null || echo v0.0.0+$$(git log -1 --format=%cd.%h --date=format:%Y%m%d%H%M 2>/dev/null || echo unknown))

.PHONY: build package demo test accuracy test-avx512 chaos lint generate starter clean bin/streamrec bin/streamrec-cv

build: bin/streamrec bin/streamrec-cv

bin/streamrec:
	CGO_ENABLED=0 go build -ldflags "-X main.version=$(VERSION)" -o $@ ./cmd/streamrec

bin/streamrec-cv:
	@scripts/need cc opencv
	CGO_ENABLED=1 go build -o $@ ./cmd/streamrec-cv

package: build
	@scripts/need dpkg-dev
	scripts/package $(VERSION)

demo: bin/streamrec
	@scripts/need ffmpeg
	bin/streamrec demo

test:
	@scripts/need ffmpeg cc opencv
	$(MAKE) --no-print-directory build
	CGO_ENABLED=1 RAPID_SEED=1 go test -race ./...

# Cross-validates on the public sets, which skips without STREAMREC_DATA.
accuracy:
	@scripts/need ffmpeg
	CGO_ENABLED=0 go test -v -run Accuracy ./internal/experiment

# Tests the AVX-512 kernels in an emulator, for machines that would skip them.
test-avx512:
	scripts/test-avx512

chaos: bin/streamrec
	@scripts/need ffmpeg
	CGO_ENABLED=0 go build -o bin/chaos ./internal/chaos
	bin/chaos $(ARGS)

lint:
	@scripts/need cc opencv
	@unformatted=$$(gofmt -l .) && test -z "$$unformatted" || { echo "gofmt would change: $$unformatted"; exit 1; }
	go vet ./...
	$(GOLANGCI_LINT) run

# make load-delay, load-soak, load-overload or load-capacity, with DURATION=20m or other flags in ARGS.
load-%: bin/streamrec
	@scripts/need ffmpeg
	CGO_ENABLED=0 go build -o bin/loadtest ./internal/loadtest
	bin/loadtest $* --duration $(or $(DURATION),1m) $(ARGS)

generate:
	go generate ./...

starter: bin/streamrec
	$(if $(STREAMREC_DATA),,$(error set STREAMREC_DATA to the folder that holds fights.csv))
	@scripts/need ffmpeg
	bin/streamrec train "$(STREAMREC_DATA)/fights.csv" -o internal/model/starter.model

clean:
	rm -rf bin dist
