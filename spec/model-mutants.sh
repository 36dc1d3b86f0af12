#!/usr/bin/env bash
# Breaks a copy of a model in one way at a time, and requires a violation for each.
set -euo pipefail
cd "$(dirname "$0")"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
failed=0

# mutant FAULT CONFIGURATION MACRO BODY replaces the body of one macro in $model.
mutant() {
	local status=0
	sed -E "s/^(#define $3(\([a-z, ]*\))?) .*/\1 ${4//&/\\&}/" "$model" >"$work/$model"
	if cmp -s "$model" "$work/$model"; then
		echo "$1: $model has no macro $3" >&2
		exit 2
	fi
	MODELS=$work ./check.sh "$2" >"$work/log" || status=$?
	case $status in
	0) echo "SURVIVED  $1" && failed=1 ;;
	1) grep -q 'assertion violated' "$work/log" || exit 2; echo "caught    $1" ;;
	*) exit "$status" ;;
	esac
}

model=redlock.pml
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

model=reclaim.pml
mutant 'no grace after a restart'                  grace     IN_GRACE       'false'
mutant 'a reclaim on a node that is no backer'     grace     MAY_RECLAIM    'true'
mutant 'a renewal that counts any new process'     grace     TRUSTED        'true'
mutant 'a backer made by any late yes'             grace     COUNTS_LATE    'true'
mutant "a rival's longer TTL ignored"              grace     LONGER         '0'
mutant 'no grace beside a node that has a past'    rolling   SPARED         'IN(NO_KNOWN_PAST, n)'
mutant 'a reclaim that leaves out drift'           grace-cap RECLAIMED_LIFE 'me.valid'

model=failover.pml
mutant 'no grace after a promotion'                pair      IN_GRACE          'false'
mutant 'a promotion that does not make young'      pair      GRACE_OF_PROMOTED '0'
mutant 'a reclaim that overwrites'                 pair      MAY_RECLAIM       'true'
mutant 'a reclaim for the validity that is left'   pair      RECLAIMED_LIFE    '(me.valid + DRIFT)'
mutant 'a reclaim counted after the grace'         pair      RECLAIM_IN_TIME   'true'
mutant "a grace dated by the holder's sighting"    pair      RECLAIM_IN_TIME   '(me.grace > 0)'
mutant 'a date that is relied on but not stored'   pair      STORES_DATE       'false'
mutant 'no doubt'                                  pair      COUNTS            'CURRENT(s)'
mutant 'a renewal that counts a replaced primary'  pair      CURRENT           'true'

model=acks.pml
mutant 'a grant without acks'                      acks      GRANT_ACKED         'true'
mutant 'a renewal without acks'                    acks      RENEWAL_ACKED       'true'
mutant 'a renewal that need not write'             acks      RENEWAL_WRITES      'false'
mutant 'no second reading of the epoch'            acks      READS_EPOCH_AGAIN   'false'
mutant 'no new youth when a replica attaches'      acks      ATTACH_BEGINS_EPOCH 'false'
mutant "a cap on an epoch's youth"                 acks      AGED                '(server[s].youth < YOUNG)'

# Each documented gap is real: a search that is let into it finds a violation.
model=redlock.pml
mutant 'gap: no older node can object'             exception IN_THE_GAP      'false'
model=reclaim.pml
mutant 'gap: a restarted set looks new'            newcomer  GAP_NEW_SET     'false'
mutant 'gap: a TTL above the cap, on three nodes'  grace-cap GAP_CAP         'false'
mutant 'gap: a round that outlasts the cap'        grace-cap GAP_SLOW_ROUND  'false'
model=failover.pml
mutant 'gap: a TTL above the cap, on one node'     pair      GAP_CAP         'false'
mutant 'gap: an old primary that keeps clients'    trio      GAP_OLD_PRIMARY 'false'
mutant 'gap: a second failover hides a loss'       trio-cap  KNOWS_OF_GRANT  '(BIT(MEMBERS) - BIT(s))'
exit "$failed"
