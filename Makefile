# Run `make help` to list the targets. It prints the groups (##@) and descriptions (##) in this file.

# With pipefail, a pipeline fails if any of its commands does, and not only the last.
SHELL       := bash
.SHELLFLAGS := -o pipefail -c

# Goes before a command to turn the race detector on. The targets that build, lint and test
# all use these same flags, so that Go compiles each package once for all of them.
# To compile faster, the flags also leave out debug information and turn inlining off in go-redis.
# With it on, every package that imports go-redis takes three times as long to compile.
# The detector does not watch the Lua interpreter of the in-process nodes, which shares nothing
# with this project's code. Watching it would slow every test on those nodes.
WITH_RACE := GOFLAGS="$$(go env GOFLAGS) -race -gcflags=all=-dwarf=false '-gcflags=github.com/redis/...=-dwarf=false -l' \
	'-gcflags=github.com/yuin/gopher-lua/...=-dwarf=false -race=false'"

# Goes before a command to run it, with the flags above, on every package of every module in go.work.
# The pattern ./... would cover the main module only.
ON_ALL_MODULES := go list -m -f '"{{.Dir}}/..."' | $(WITH_RACE) xargs

# Runs tests afresh, and never from Go's cache of results. Most tests spend their time waiting, so
# eight run at once even on two cores. go vet is off because `make lint` runs it.
GO_TEST := go test -vet=off -count=1 -parallel 8 -timeout 8m

# A program with the race detector sleeps for a second as it exits, and the tests run hundreds of them.
export GORACE ?= atexit_sleep_ms=0

# Runs chaos on containers, from the folder integration/chaos. Its README.md lists its variables.
RUN_CHAOS := CHAOS_BACKEND=containers go test -vet=off -count=1 -timeout 24h -run '^TestChaos$$'

# Turns the optimiser off, for programs that take longer to compile than to run.
COMPILE_FAST := -gcflags='all=-N -l -dwarf=false'

# The packages that `make servers` tests: those that depend on how the server behaves. The others
# put programs on top of the same calls. Set it on the command line to test fewer, or more.
SUITES := ./integration $(addprefix ./integration/,cluster kinds failover defaults records doctor hosted addresses)

# The servers that it downloads, by Debian's suites: Valkey 9, the newest Redis, Valkey 8 and Redis 8.0.
DEBIAN_SERVERS := testing/valkey-server experimental/redis-server trixie/valkey-server trixie/redis-server

# The linter's version is pinned, so that a new release of it cannot fail an unchanged commit.
LINT_VERSION := v2.15.0
LINT_DIR     := .tools/golangci-lint-$(LINT_VERSION)
LINT         := $(LINT_DIR)/golangci-lint

##@ Try it
.PHONY: help demo

help: ## List these targets
	@awk -F ':.*## ' '/^##@ / { printf "%s%s\n", gap, substr($$0, 5); gap = "\n" } \
		/^[a-z-]+:.*## / { printf "  make %-14s %s\n", $$1, $$2 }' Makefile

demo: ## Take locks on five nodes while three of them are killed (needs only Go)
	@go run $(COMPILE_FAST) ./examples/demo

##@ Test
.PHONY: quick test test-simulation test-real-time test-chaos test-units test-alone test-waiting test-programs

# Tests start Redis through internal/redisproc, so this picks each package whose tests do not import
# that, directly or indirectly. To save time the race detector is off, and the simulation runs
# 20 schedules where `make test` runs 200.
quick: ## Run the tests that need no Redis and no Docker, without the race detector
	@go list -test -f '{{.ImportPath}} {{.Deps}}' work \
		| sed -n '/internal\/redisproc/d; s/\.test \[.*//p' \
		| SIM_RUNS=20 xargs $(GO_TEST) -p 4

test: redis-server promtool ## Run the full test suite, with the race detector and real Redis servers
	@$(MAKE) --no-print-directory test-chaos
	@$(MAKE) --no-print-directory --jobs 2 test-real-time test-simulation

# The rest of this section is the schedule of `make test`, which is made for two cores.

# Matches the import path of a suite: the package integration, or one directly in it.
A_SUITE := /integration(/[^/]+)?$$

# Each list starts with its slowest, so that it is not left running alone at the end.
SLOW_UNITS     := ./redlock ./integration/chaos/deploy ./integration/chaos/nodes ./tools/mutants ./internal/lease
WAITING_SUITES := failover service defaults records addresses hosted
PROGRAM_SUITES := released doctor

# The tests of integration/failover that need the machine to themselves.
LONE_TESTS := ^Test(FailoverThatLostNothingHasNoGrace|TenThousandLocksAreReclaimed)$$

# The simulation's clock is virtual, so a busy machine cannot fail it. It runs from start to end
# at the lowest priority, on the processor time that the other tests leave.
test-simulation:
	$(WITH_RACE) nice -n 19 $(GO_TEST) ./internal/sim

test-real-time: test-units
	@$(MAKE) --no-print-directory test-alone
	@$(MAKE) --no-print-directory test-waiting
	@$(MAKE) --no-print-directory test-programs

# Chaos runs alone: Linux shares the processor by session, so even work at the lowest priority
# would use up the share of its proxies. Run from its own folder, go test prints the output, which says whether containers were used.
test-chaos:
	cd integration/chaos && $(WITH_RACE) $(GO_TEST)

# Every package but the simulation and the suites. go test runs a package once, though it is named twice.
test-units:
	$(ON_ALL_MODULES) go list | grep -Ev '/internal/sim$$|$(A_SUITE)' | $(WITH_RACE) xargs $(GO_TEST) -p 3 $(SLOW_UNITS)

# The suites that are in no list, one at a time. They are busy and have short TTLs, so two of them
# would slow each other until their nodes time out.
test-alone:
	go list ./integration/... | grep -E '$(A_SUITE)' | grep -v $(patsubst %,-e '/%$$',chaos $(WAITING_SUITES) $(PROGRAM_SUITES)) \
		| $(WITH_RACE) xargs $(GO_TEST) -p 1
	$(WITH_RACE) $(GO_TEST) -run '$(LONE_TESTS)' ./integration/failover

# The suites that mostly wait, for a grace, a TTL or a failover. The suite cluster waits too, but
# it starts dozens of servers at once, and its planned failovers need prompt replies.
test-waiting:
	$(WITH_RACE) $(GO_TEST) -p 2 -skip '$(LONE_TESTS)' $(WAITING_SUITES:%=./integration/%)

# The suites that build programs and run them. The suite cli does too, but it starts each in a session
# of its own, and Linux shares the processor by session, so a suite beside it would starve.
test-programs:
	$(WITH_RACE) $(GO_TEST) -p 2 $(PROGRAM_SUITES:%=./integration/%)

##@ Deeper checks
.PHONY: sim chaos million control mutants load failovers servers server-alone server-waiting server-lone-tests

sim: ## Simulate SIM_RUNS schedules of faults (default 5000), starting at SIM_SEED (default random)
	SIM_RUNS=$${SIM_RUNS:-5000} SIM_SEED=$${SIM_SEED:-$$((RANDOM << 15 | RANDOM | 1))} go test -count=1 -timeout 0 ./internal/sim

chaos: ## Play every kind of fault once on each deployment, in containers, with the race detector (needs Docker)
	cd integration/chaos && CHAOS_TIME="$${CHAOS_TIME:-0s}" CHAOS_PARALLEL="$${CHAOS_PARALLEL:-2}" $(WITH_RACE) $(RUN_CHAOS)

# The race detector is off, as with it the clients would make a fraction of the holds.
# Two deployments run side by side, as each spends much of its time waiting for a grace to end.
# More would overload two cores, and locks would be lost for that alone.
million: ## Run chaos until it has checked CHAOS_HOLDS holds in all (default a million; needs Docker)
	cd integration/chaos && CHAOS_HOLDS="$${CHAOS_HOLDS:-1000000}" CHAOS_PARALLEL="$${CHAOS_PARALLEL:-2}" $(RUN_CHAOS)

control: ## Put redsync through the same chaos, and report what the checker finds (needs Docker)
	cd integration/chaos && CHAOS_CLIENT=redsync CHAOS_DEPLOYMENT=masters,sentinel CHAOS_TIME="$${CHAOS_TIME:-0s}" $(RUN_CHAOS)

mutants: redis-server ## Plant each bug of spec/bugs.yaml, and see which of tests, simulation, model and chaos catch it
	@.ci/need-spin
	go run ./tools/mutants

# The race detector is off. It would slow the client tenfold, and the tests would measure that.
load: redis-server ## Run the tests that are too heavy or too long for make test
	go test -vet=off -count=1 -parallel 1 -timeout 15m -tags load -v ./integration/load
	go test -vet=off -count=1 -tags load -v -run 'HoldsOfTenMinutes$$' ./redlock

failovers: redis-server ## Fail a Sentinel group and a Cluster over under load, FAILOVERS times (default 20) in each way, and one address slowly
	go test -vet=off -count=1 -p 1 -timeout 3h -tags failovers -v -run '^Test(ManyFailovers|AMinuteOfHorizon)' ./integration/failover ./integration/cluster

# If the tests fail on one server, the others are still tried, and the last line names those that failed.
servers: ## Test on each program in SERVERS, and behind HAPROXY (default: download two of Redis, two of Valkey and HAProxy)
	@servers=$${SERVERS:-$$(.ci/get-servers .tools/servers $(DEBIAN_SERVERS))} || exit; \
	haproxy=$${HAPROXY:-$$(.ci/get-servers .tools/servers testing/haproxy)} || exit; \
	locate() { \
		path=$$(command -v "$$1") || { echo "$$1 is not a program." >&2; return 1; }; \
		[[ $$path = /* ]] && echo "$$path" || echo "$$PWD/$$path"; \
	}; \
	haproxy=$$(locate "$$haproxy") && "$$haproxy" -v | sed -n 1p || exit; \
	for server in $$servers; do \
		path=$$(locate "$$server") || exit; \
		"$$path" --version && REDIS_SERVER=$$path $(MAKE) --no-print-directory --keep-going --jobs 1 HAPROXY="$$haproxy" \
			server-alone server-waiting server-lone-tests || failed+=" $$server"; \
	done; \
	[ -z "$$failed" ] || { echo "Failed on:$$failed" >&2; exit 1; }

# The rest of this section is the schedule for one server. It is that of `make test`, but without
# the race detector, which leaves room for a third suite side by side.
SERVER_TEST   := CHAOS_BACKEND=processes $(GO_TEST) -tags haproxy
SIDE_BY_SIDE  := $(filter $(addprefix ./integration/,$(WAITING_SUITES) $(PROGRAM_SUITES)),$(SUITES))
ONE_AT_A_TIME := $(filter-out $(SIDE_BY_SIDE),$(SUITES))

server-alone:
	@$(if $(ONE_AT_A_TIME),$(SERVER_TEST) -p 1 $(ONE_AT_A_TIME))

server-waiting:
	@$(if $(SIDE_BY_SIDE),$(SERVER_TEST) -p 3 -skip '$(LONE_TESTS)' $(SIDE_BY_SIDE))

server-lone-tests:
	@$(if $(filter %/failover,$(SIDE_BY_SIDE)),$(SERVER_TEST) -run '$(LONE_TESTS)' ./integration/failover)

##@ Measure
.PHONY: bench chart

bench: redis-server ## Measure speed and memory, beside redsync and other libraries
	bench/run.sh

# The output is kept in a variable first, so that a failure leaves the old chart in place.
chart: ## Draw bench/chart.svg from the results of the last make bench
	svg=$$(go run ./bench/cmd/report -svg <bench/results.txt) && echo "$$svg" >bench/chart.svg

##@ What CI runs, besides make test (.ci/run runs all of it but cross-build)
.PHONY: fmt-check build lint model mutants-quick outside-check cross-build

fmt-check: ## Fail if gofmt would change a file
	@files=$$(gofmt -s -l .) && [ -z "$$files" ] || { printf 'Run gofmt -s -w on:\n%s\n' "$$files" >&2; exit 1; }

build: ## Compile every module
	$(ON_ALL_MODULES) go build

lint: $(LINT) ## Run golangci-lint on all code and tests
	$(ON_ALL_MODULES) $(LINT) run

model: ## Search every state of the protocol's models with the Spin model checker
	@.ci/need-spin
	spec/check.sh

# The race detector is on only because CI has already compiled the dependencies that way.
mutants-quick: redis-server ## Plant the bugs that are marked quick, and require that their tests catch them
	$(WITH_RACE) go run ./tools/mutants -checks tests -quick

outside-check: redis-server ## Install and use the library, adapters and command from outside the checkout
	$(WITH_RACE) .ci/install-check

cross-build: ## Compile the library and the command for macOS, Windows and 32-bit ARM
	for platform in darwin/arm64 windows/amd64 linux/arm; do \
		GOOS=$${platform%/*} GOARCH=$${platform#*/} CGO_ENABLED=0 GOWORK=off \
			go build $(COMPILE_FAST) ./redlock/... ./cmd/... || exit; \
	done

##@ Before a release
.PHONY: install-check

install-check: outside-check cross-build ## Run outside-check and cross-build

##@ Tools (the targets that need one get it themselves)
.PHONY: linter redis-server promtool

linter: $(LINT) ## Build the pinned version of golangci-lint into .tools

# The standard library is compiled with its usual flags, so that other builds can reuse it.
$(LINT):
	GOBIN="$(CURDIR)/$(LINT_DIR)" go install $(COMPILE_FAST) -gcflags=std= -ldflags=-w \
		github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

redis-server: ## Check that redis-server is on PATH or in REDIS_SERVER; as root with apt, install it
	@.ci/need-redis

promtool: ## Check that promtool is on PATH or in PROMTOOL; as root with apt, install it
	@.ci/need-promtool
