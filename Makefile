# Building, testing and installing need only Go and make. Linting also needs shellcheck and Python.

GOLANGCI_LINT := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.16.0
BUILD := CGO_ENABLED=0 go build -trimpath

# The race detector needs a C compiler, and Go turns cgo off where there is none.
RACE ?= $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)

# PREFIX/bin if PREFIX is set, and otherwise where `go install` would put it.
GO_BINDIR = $(or $(GOBIN),$(shell go env GOBIN),$(shell go env GOPATH | cut -d: -f1)/bin)
BINDIR ?= $(if $(PREFIX),$(PREFIX)/bin,$(GO_BINDIR))

DIST ?= dist
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
FUZZTIME ?= 10s

.PHONY: build demo test fuzz interop bench install dist lint proto clean
.PHONY: chaos chaos-faults chaos-kills chaos-calm chaos-repair chaos-mutants

build:
	$(BUILD) -o bin/gofs ./cmd/gofs

demo: build
	@scripts/demo.sh bin/gofs examples/orders.txt

test:
	go test $(RACE) -count=1 ./...

# FUZZ chooses tests by a regular expression. `make test` runs only their seeds.
fuzz:
	@scripts/fuzz.sh "$(FUZZTIME)" "$(FUZZ)"

# Stock clients and a real HDFS against gofs. docs/compatibility.md says what it needs.
interop:
	go test -tags interop -count=1 -timeout 30m -p 1 ./e2e/hosts ./interop

# gofs beside Hadoop, Spark and SeaweedFS. BENCH takes the flags of docs/performance.md.
bench: build
	$(BUILD) -o bin/bench ./bench
	bin/bench $(value BENCH)

# The long runs of docs/reliability.md, which need Linux. CHAOS takes their flags.
CHAOS_RUN = go test ./e2e/chaos -v -run '^$$' -benchtime 1x -timeout 0 -seed 0 $(CHAOS) -bench

chaos:
	$(MAKE) --jobs=1 --keep-going chaos-mutants chaos-faults chaos-kills chaos-calm chaos-repair

chaos-faults:
	$(CHAOS_RUN) Faults

chaos-kills:
	$(CHAOS_RUN) LeaderKills

chaos-calm:
	$(CHAOS_RUN) Calm

chaos-repair:
	$(CHAOS_RUN) Repair

chaos-mutants:
	go run ./e2e/chaos/mutants

install: build
	@scripts/install.sh bin/gofs "$(BINDIR)"

dist:
	@scripts/dist.sh "$(DIST)" $(PLATFORMS)

lint:
	go run $(GOLANGCI_LINT) run
	go vet -tags interop ./...
	shellcheck .ci/run scripts/*.sh internal/completion/*.bash
	bin=$$(scripts/install-clients.sh) && cd interop/testdata/python && set -- . ../../../bench && \
		"$$bin/ruff" check --no-cache "$$@" && "$$bin/ruff" format --no-cache --check "$$@" && "$$bin/mypy" --cache-dir=/dev/null "$$@"

proto:
	cd proto && go tool -modfile=../tools/go.mod buf generate

clean:
	rm -rf bin dist
