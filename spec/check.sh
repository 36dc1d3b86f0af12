#!/usr/bin/env bash
# Searches every state of the model, in each configuration or in the one named.
# MODEL names a copy to search instead.
# Exits with 1 at a violation, and with 2 if a search did not run or did not finish.
set -euo pipefail

only=${1:-}
model=${MODEL:-$(dirname "$0")/redlock.pml}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp "$model" "$work/model.pml" || exit 2
cd "$work"
searched=false

search() {
	local name=$1 bounds=("-DRESTARTS=$2" "-DRENEWERS=$3" "-DTOKENS=$4" "-DEXCEPTION=$5" "-DJUMPS=$6")
	[[ -z $only || $only == "$name" ]] || return 0
	searched=true
	spin "${bounds[@]}" -a model.pml >log 2>&1 &&
		cc -O1 -w -DSAFETY -DNOREDUCE -DNOFAIR -DMEMLIM=2048 -o pan pan.c >log 2>&1 &&
		./pan -n -w23 -m1000000 >log 2>&1 || { cat log >&2; exit 2; }

	if grep -q '^pan:1: assertion violated' log; then
		echo "$name: $(grep '^pan:1:' log | tr -s ' ')"
		spin "${bounds[@]}" -t -p model.pml | cut -c 1-160
		exit 1
	fi
	if ! grep -q 'errors: 0$' log || grep -Eqi 'not completed|too small|out of memory|MEMLIM' log; then
		cat log >&2
		echo "$name: the search is incomplete" >&2
		exit 2
	fi
	awk -v name="$name" '/states, stored/ { printf "%-10s %9d states, no violation\n", name, $1 }' log
}

#      name      RESTARTS RENEWERS TOKENS EXCEPTION JUMPS
search renewal   1        2        0      0         0
search exception 2        0        0      1         0
search fencing   1        0        2      0         1

$searched || { echo "There is no configuration $only." >&2; exit 2; }
