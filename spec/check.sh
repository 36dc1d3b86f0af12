#!/usr/bin/env bash
# Searches every state of the models: in each quick configuration, in the one named, or in "all".
# MODELS names a directory of copies to search instead.
# Exits with 1 at a violation, and with 2 if a search did not run or did not finish.
set -euo pipefail

only=${1:-}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp "${MODELS:-$(dirname "$0")}"/*.pml "$work" || exit 2
cd "$work"
searched=false

# search NAME MODEL BOUND...
search() {
	local name=$1 model=$2.pml bounds=("${@:3}")
	[[ -z $only || $only == all || $only == "$name" ]] || return 0
	searched=true
	bounds=("${bounds[@]/#/-D}")
	spin "${bounds[@]}" -a "$model" >log 2>&1 &&
		cc -O1 -w -DSAFETY -DNOREDUCE -DNOFAIR -DMEMLIM=2048 -o pan pan.c >log 2>&1 &&
		./pan -n -w23 -m4000000 >log 2>&1 || { cat log >&2; exit 2; }

	if grep -q '^pan:1: assertion violated' log; then
		echo "$name: $(grep '^pan:1:' log | tr -s ' ')"
		spin "${bounds[@]}" -t -p "$model" | cut -c 1-160
		exit 1
	fi
	if ! grep -q 'errors: 0$' log || grep -Eqi 'not completed|too small|out of memory|MEMLIM' log; then
		cat log >&2
		echo "$name: the search is incomplete" >&2
		exit 2
	fi
	awk -v name="$name" '/states, stored/ { printf "%-15s %9d states, no violation\n", name, $1 }' log
}

# slow is search, for a configuration that runs only when it is asked for.
slow() { [[ -z $only ]] || search "$@"; }

search renewal       redlock  RESTARTS=1 RENEWERS=2 TOKENS=0 JUMPS=0
search fencing       redlock  RESTARTS=1 RENEWERS=0 TOKENS=2 JUMPS=1

search grace         reclaim  HORIZON=2 TTL0=3 TTL1=2 RENEWERS=2 MISHAPS=0
search grace-short   reclaim  HORIZON=3 TTL0=2 TTL1=4 RENEWERS=1 MISHAPS=0
search eviction      reclaim  HORIZON=2 TTL0=3 TTL1=2 RENEWERS=1 MISHAPS=1
slow   eviction-both reclaim  HORIZON=2 TTL0=3 TTL1=2 RENEWERS=2 MISHAPS=1
slow   grace-long    reclaim  HORIZON=3 TTL0=4 TTL1=2 RENEWERS=1 MISHAPS=0

search pair          failover TTL0=2 TTL1=4 MEMBERS=2 RENEWERS=2 MISHAPS=0 HANDOVERS=0
search pair-mishap   failover TTL0=4 TTL1=2 MEMBERS=2 RENEWERS=1 MISHAPS=1 HANDOVERS=0
search trio          failover TTL0=4 TTL1=1 MEMBERS=3 RENEWERS=1 MISHAPS=0 HANDOVERS=0
search handover      failover TTL0=2 TTL1=1 MEMBERS=3 RENEWERS=1 MISHAPS=0 HANDOVERS=1
slow   pair-all      failover TTL0=2 TTL1=4 MEMBERS=2 RENEWERS=2 MISHAPS=2 HANDOVERS=0
slow   trio-both     failover TTL0=2 TTL1=4 MEMBERS=3 RENEWERS=2 MISHAPS=0 HANDOVERS=0
slow   trio-mishap   failover TTL0=2 TTL1=1 MEMBERS=3 RENEWERS=1 MISHAPS=1 HANDOVERS=0

search acks-pair     acks     TTL0=5 TTL1=3 MEMBERS=2
search acks          acks     TTL0=4 TTL1=2 MEMBERS=3

$searched || { echo "There is no configuration $only." >&2; exit 2; }
