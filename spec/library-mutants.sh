#!/usr/bin/env bash
# Breaks a copy of the library in one way at a time, and requires a test to fail for each.
set -euo pipefail
shopt -u patsub_replacement 2>/dev/null || true # since bash 5.2, & in a replacement is special
root=$(cd "$(dirname "$0")/.." && pwd)

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export GOWORK=off
failed=0

fresh_copy() { cp -R "$root"/{go.mod,go.sum,clock,internal,quorum,redlock,scripts} .; }

# The first test to fail ends the run. The simulation is last, as it is slowest.
tests() {
	go test -trimpath -vet=off -count=1 -failfast -timeout 5m ./internal/engine >log 2>&1 &&
		go test -trimpath -vet=off -count=1 -failfast -timeout 5m ./internal/sim >log 2>&1
}

# mutant FAULT FILE OLD NEW [OLD NEW]...
mutant() {
	local fault=$1 file=$2 text
	shift 2
	fresh_copy
	text=$(<"$file")
	while (($#)); do
		[[ $text == *"$1"* ]] || { echo "$fault: $file no longer has: $1" >&2; exit 2; }
		text=${text/"$1"/$2}
		shift 2
	done
	printf '%s\n' "$text" >"$file"
	if tests; then
		echo "SURVIVED  $fault"
		failed=1
	elif by=$(grep -m1 -o -- '--- FAIL: [A-Za-z]*' log); then
		echo "caught    $fault, by ${by#--- FAIL: }"
	else # a copy that does not compile proves nothing
		cat log >&2
		exit 2
	fi
}

fresh_copy
tests || { cat log >&2; echo 'The tests fail without a mutant.' >&2; exit 2; }

mutant 'a majority one too small' quorum/quorum.go 'return n/2 + 1' 'return max(n/2, 1)'
mutant 'drift ignored' clock/clock.go 'sent.Add(ttl - d.Of(ttl))' 'sent.Add(ttl)'
mutant 'validity counted from the reply' internal/engine/lease.go 'l.confirmed(sent)' 'l.confirmed(now)'
mutant 'release without comparing the value' scripts/release_one.lua "redis.pcall('GET', KEYS[1]) == ARGV[1]" true
mutant 'the same, in a batch' scripts/release.lua 'current[i] ~= ARGV[i]' 'not current[i]'
mutant 'the restart rule off' internal/engine/engine.go 'if e.RestartOff {' 'if true {'
mutant 'a renewal that revives' scripts/renew.lua \
	'local current = read(key)' "redis.call('SET', key, value, 'NX', 'PX', ttl); local current = read(key)"
mutant 'a value reused after release' internal/engine/bid.go \
	'type bid struct {' 'type bid struct { reused string' \
	'value, sent := newValue(b.Kind, b.slot, b.Label),' \
	'if b.reused == "" || b.Kind > 0 { b.reused = newValue(b.Kind, b.slot, b.Label) }; value, sent := b.reused,'
mutant 'a token accepted by a minority' internal/engine/fence.go \
	'if last.verdict == granted &&' 'if slices.ContainsFunc(last.ballots, func(b quorum.Ballot) bool { return b.Vote == quorum.Yes }) &&' \
	'"slices"' '"slices"; "github.com/goredlock/go-redlock/quorum"'
mutant 'a renewal that counts a new process' internal/engine/watchdog.go 'if l.engine.RestartOff {' 'if true {'
exit "$failed"
