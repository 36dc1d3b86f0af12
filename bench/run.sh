#!/usr/bin/env bash
# Runs the benchmarks in interleaved rounds, so that a noisy spell hits every contender alike,
# keeps the raw output in bench/results.txt and prints the table.
#
#   ROUNDS     how many rounds (5); the 100,000 locks, the line under faults, succession and pacing run in the last one only
#   BENCH      which benchmarks, as for go test -bench (.), such as '256Callers/redlock'
#   BENCHTIME  the length of one measurement (1s); the line takes two, and pacing six
#
# Arguments go to the test binary, such as -test.cpuprofile=cpu.out with ROUNDS=1.
set -euo pipefail
cd "$(dirname "$0")"

bin=$(mktemp -d)
trap 'rm -rf "$bin"' EXIT
go test -c -o "$bin/bench.test" .
go build -o "$bin/report" ./cmd/report

"$bin/bench.test" -test.run='^$' -test.bench="${BENCH:-.}" -test.benchtime="${BENCHTIME:-1s}" \
	-rounds="${ROUNDS:-5}" "$@" | tee results.txt >&2
"$bin/report" <results.txt
