LINT_VERSION := v2.15.0
LINT_DIR     := .tools/golangci-lint-$(LINT_VERSION)
LINT         := $(LINT_DIR)/golangci-lint

# vet is left to make lint.
TEST := go test -vet=off -count=1 -parallel 8 -timeout 8m

# The modules that users import.
PUBLIC := ./... $(patsubst %/go.mod,./%/...,$(wildcard contrib/*/go.mod))

# build, lint, api and test share these flags, so that each package is compiled once for all four.
# With inlining on in go-redis, every package that imports it takes three times as long to compile.
WITH_RACE := GOFLAGS="$$(go env GOFLAGS) -race -gcflags=all=-dwarf=false '-gcflags=github.com/redis/...=-dwarf=false -l'"

# Runs a command on the packages of every module in go.work.
ON_ALL_MODULES := go list -m -f '"{{.Dir}}/..."' | $(WITH_RACE) xargs

# What make servers runs.
SUITES := ./integration/...

# For a program that takes longer to compile than to run.
UNOPTIMISED := -gcflags='all=-N -l -dwarf=false'

SHELL       := bash
.SHELLFLAGS := -o pipefail -c

.PHONY: help demo test test-real-time test-virtual-time servers sim load failovers model mutants chaos bench chart build api api-check install-check outside-check cross-build lint fmt-check linter redis-server promtool

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-13s %s\n", $$1, $$2 }' Makefile

demo: ## Take locks on five nodes while killing three of them
	@go run $(UNOPTIMISED) ./examples/demo

test: redis-server promtool ## Run all tests, with the race detector and real servers
	@$(MAKE) --no-print-directory --jobs 2 test-real-time test-virtual-time

# The simulation needs no real time, so it makes do with what the others leave.
test-virtual-time:
	$(WITH_RACE) nice -n 19 $(TEST) ./internal/sim

test-real-time:
	$(ON_ALL_MODULES) go list | grep -Ev '/(internal/sim$$|integration)' | $(WITH_RACE) xargs $(TEST)
	@# One package at a time: on two cores, two of them starve each other past the node time-out.
	$(WITH_RACE) $(TEST) -p 1 -skip '^TestChaos$$' ./integration/...
	@# From its own folder, go test shows the output, which says what the run was on.
	cd integration/chaos && $(WITH_RACE) $(TEST) -run '^TestChaos$$'

# A server that fails does not keep the next from being tried.
servers: ## Run the tests that need servers on each of SERVERS (Debian 13's Redis 8 and Valkey)
	@servers=$${SERVERS:-$$(.ci/get-servers .tools/servers)} || exit; \
	for server in $$servers; do \
		path=$$(command -v "$$server") || { echo "$$server is not a program." >&2; exit 1; }; \
		[[ $$path = /* ]] || path=$$PWD/$$path; \
		"$$path" --version && REDIS_SERVER=$$path CHAOS_BACKEND=processes $(WITH_RACE) $(TEST) -p 1 $(SUITES) || failed+=" $$server"; \
	done; \
	[ -z "$$failed" ] || { echo "Failed on:$$failed" >&2; exit 1; }

sim: ## Simulate SIM_RUNS (5000) schedules of faults, from SIM_SEED (random) on
	SIM_RUNS=$${SIM_RUNS:-5000} SIM_SEED=$${SIM_SEED:-$$((RANDOM << 15 | RANDOM | 1))} go test -count=1 -timeout 0 ./internal/sim

# No race detector: it would slow the client tenfold, and the tests would measure that.
load: redis-server ## Run the tests that are too heavy or too long for make test
	go test -vet=off -count=1 -parallel 1 -timeout 15m -tags load -v ./integration/load
	go test -vet=off -count=1 -tags load -v -run 'HoldsOfTenMinutes$$' ./redlock

failovers: redis-server ## Fail a Sentinel group and a Cluster over under load, FAILOVERS (20) times in each way
	go test -vet=off -count=1 -p 1 -timeout 3h -tags failovers -v -run '^TestManyFailovers' ./integration/failover ./integration/cluster

model: ## Check the protocol's model exhaustively with Spin
	@.ci/need-spin
	spec/check.sh

mutants: ## Break copies of the library and the model, and require a check to fail for each
	@.ci/need-spin
	spec/library-mutants.sh
	spec/model-mutants.sh

chaos: ## Inject faults into Redis containers, for CHAOS_TIME (20s) on each CHAOS_SEED
	cd integration/chaos && CHAOS_BACKEND=containers CHAOS_TIME="$${CHAOS_TIME:-20s}" go test -race -count=1 -timeout 24h -run '^TestChaos$$'

bench: redis-server ## Measure speed and memory beside redsync
	bench/run.sh

chart: ## Draw docs/benchmarks.svg from the last make bench
	svg=$$(go run ./bench/cmd/report -svg <bench/results.txt) && echo "$$svg" >docs/benchmarks.svg

build: ## Compile every module
	$(ON_ALL_MODULES) go build

api: ## List the public API in api/; an incompatible change needs BREAKING=1
	$(WITH_RACE) go run ./tools/api -write $(if $(BREAKING),-breaking) $(PUBLIC)

api-check: ## Fail if the public API is incompatible with api/, or is not all listed there
	$(WITH_RACE) go run ./tools/api $(PUBLIC)

install-check: outside-check cross-build ## Both of the next two

outside-check: redis-server ## Use the library and install the command from outside the checkout
	$(WITH_RACE) .ci/install-check

cross-build: ## Compile the library and the command for macOS, Windows and 32-bit ARM
	for platform in darwin/arm64 windows/amd64 linux/arm; do \
		GOOS=$${platform%/*} GOARCH=$${platform#*/} CGO_ENABLED=0 GOWORK=off \
			go build $(UNOPTIMISED) ./redlock/... ./cmd/... || exit; \
	done

lint: $(LINT) ## Run golangci-lint on all code and tests
	$(ON_ALL_MODULES) $(LINT) run

fmt-check: ## Fail if gofmt would change a file
	@files=$$(gofmt -s -l .) && [ -z "$$files" ] || { printf 'Run gofmt -s -w on:\n%s\n' "$$files" >&2; exit 1; }

linter: $(LINT) ## Build the pinned golangci-lint into .tools

# The standard library keeps its usual flags, so that other builds can share it.
$(LINT):
	GOBIN="$(CURDIR)/$(LINT_DIR)" go install $(UNOPTIMISED) -gcflags=std= -ldflags=-w \
		github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

redis-server: ## Install redis-server, unless it is on PATH or REDIS_SERVER names one
	@.ci/need-redis

promtool: ## Install promtool, unless it is on PATH or PROMTOOL names one
	@.ci/need-promtool
