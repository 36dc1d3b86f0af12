#!/usr/bin/env bash
# Breaks a copy of the model in one way at a time, and requires a violation for each.
set -euo pipefail
cd "$(dirname "$0")"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
failed=0

# mutant FAULT CONFIGURATION MACRO BODY replaces the body of one macro.
mutant() {
	local status=0
	sed -E "s/^(#define $3(\([a-z, ]*\))?) .*/\1 ${4//&/\\&}/" redlock.pml >"$work/mutant.pml"
	if cmp -s redlock.pml "$work/mutant.pml"; then
		echo "$1: the model has no macro $3" >&2
		exit 2
	fi
	MODEL=$work/mutant.pml ./check.sh "$2" >"$work/log" || status=$?
	case $status in
	0) echo "SURVIVED  $1" && failed=1 ;;
	1) grep -q 'assertion violated' "$work/log" || exit 2; echo "caught    $1" ;;
	*) exit "$status" ;;
	esac
}

mutant 'a majority one too small'            renewal   MAJORITY       '(COUNT(s) >= 1)'
mutant 'drift ignored'                       renewal   VALIDITY       'TTL'
mutant 'validity counted from the reply'     renewal   VALIDITY_LEFT  'VALIDITY'
mutant 'release without comparing the value' renewal   MAY_DELETE     'true'
mutant 'the restart rule off'                renewal   YOUNG          '0'
mutant 'a renewal that revives'              renewal   STILL_HELD     'true'
mutant 'a value reused after release'        renewal   FORMER         'VALUE(c)'
mutant 'a token accepted by a minority'      fencing   TOKEN_ACCEPTED '(COUNT(me.yes & ~me.young) >= 1)'
mutant 'a token accepted by young nodes'     fencing   TOKEN_ACCEPTED 'MAJORITY(me.yes)'
mutant 'an exception without the veto'       exception NO_VETO        'true'
mutant 'a renewal that counts a new process' renewal   RENEWED        'MAJORITY(me.yes)'
exit "$failed"
