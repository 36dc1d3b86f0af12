#!/usr/bin/env bash
# Breaks a copy of the library in one way at a time, and requires a named test to fail for each.
# Every rule in docs/protocol.md has a mutant here. An argument picks those whose fault contains it.
set -euo pipefail
shopt -u patsub_replacement 2>/dev/null || true # since bash 5.2, & in a replacement is special
root=$(cd "$(dirname "$0")/.." && pwd)
only=${1:-}

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -R "$root"/{go.mod,go.sum,clock,integration,internal,quorum,redlock,scripts} "$work"
cd "$work"
export GOWORK=off

die() { echo "$*" >&2; exit 2; }

# run_tests FOLDER PATTERN
run_tests() { go test -C "$1" -trimpath -vet=off -count=1 -parallel 8 -timeout 2m -v -run "^($2)\$" >log 2>&1; }

folder_of() {
	local file
	file=$(grep -rl --include='*_test.go' "^func $1(" .) || die "There is no test $1."
	[[ $file != *$'\n'* ]] || die "There is more than one test $1."
	dirname "$file"
}

# mutant FAULT 'TEST...' FILE OLD NEW [OLD NEW]...
# Notes a mutant that each of the tests must catch. Each OLD must be in the file exactly once.
faults=() catchers=() files=() texts=()
mutant() {
	local fault=$1 tests=$2 file=$3 text
	shift 3
	[[ $fault == *"$only"* ]] || return 0
	text=$(<"$file")
	while (($#)); do
		[[ $text == *"$1"* ]] || die "$fault: $file no longer has: $1"
		[[ ${text#*"$1"} != *"$1"* ]] || die "$fault: $file has this more than once: $1"
		text=${text/"$1"/$2}
		shift 2
	done
	faults+=("$fault") catchers+=("$tests") files+=("$file") texts+=("$text")
}

# Counting votes.
mutant 'a majority one too small' TestAMajorityIsOfTheConfiguredNodes quorum/quorum.go \
	'return n/2 + 1' 'return max(n/2, 1)'
mutant 'a server that votes twice' TestOneServerHasOneVote quorum/quorum.go \
	'if outranks && other.Server == b.Server {' 'if outranks && false {'
mutant 'an error taken for a no' TestAnErrorIsNoRefusal internal/node/request.go \
	'= quorum.Unknown, result.Err,' '= quorum.No, result.Err,'
mutant 'go-redis left to resend' TestGoRedisNeverResendsAnAcquire internal/transport/wire.go \
	'(once) NoRetry() bool { return true }' '(once) NoRetry() bool { return false }' \
	'(setOnce) NoRetry() bool { return true }' '(setOnce) NoRetry() bool { return false }'
mutant 'a round that waits for every node' TestARoundDoesNotWaitForASlowMinority internal/round/round.go \
	'if quorum.Enough(len(p.Ballots)-p.heard, len(p.Ballots)) {' 'if p.heard < len(p.Ballots) {'
mutant 'the first name decides for all' TestEveryNameNeedsAMajority internal/round/round.go \
	'if r.Parts[i].Verdict != quorum.Yes && worst.Verdict != quorum.No {' 'if false {'
mutant 'a token accepted by a minority' TestATokenNeedsAMajority internal/lease/fence.go \
	'if verdict == quorum.Yes &&' 'if quorum.Count(last.Worst().Ballots).Yes > 0 &&'

# Time.
mutant 'a late majority that makes a holder' TestAMajorityAfterTheEndOfValidityIsNotCounted internal/lease/acquire.go \
	'if !inTime ||' 'if !inTime && false ||'
mutant 'validity counted from the reply' TestValidityCountsFromTheSending internal/lease/acquire.go \
	'l.confirm(sent)' 'l.confirm(now)'
mutant 'validity counted from the reply, in every round' TestValidityCountsFromTheSending internal/lease/lease.go \
	'ValidUntil(sent, l.terms.TTL)' 'ValidUntil(l.now(), l.terms.TTL)'
mutant 'drift ignored' TestValidityLeavesOutDrift clock/clock.go \
	'sent.Add(ttl - d.Of(ttl))' 'sent.Add(ttl)'
mutant 'a suspension ignored' TestSuspendedTimeCountsAsPassed internal/lease/client.go \
	'if suspended {' 'if suspended && false {'
mutant 'a loss that waits for the renewal' TestLossIsSignalledWhileARenewalHangs internal/lease/lease.go \
	'min(l.validLeft(now), l.holdLeft(now),' 'min(l.holdLeft(now),'
mutant 'a loss that waits for the timer' TestALossIsSeenBeforeTheTimerFires internal/lease/lease.go \
	'case l.validLeft(now) > 0:' 'case l.validLeft(now) > 0, l.client.held.entries[l.index].due != never:'
mutant "a loss that waits for another lease's" TestOneLeaseHoldsUpNoOthersLoss internal/lease/renew.go \
	'min(l.validLeft(now), l.holdLeft(now)) > 0 {' 'true {'
mutant 'a timer that stays set for a later lease' TestTheTimetableGivesEachLeaseOnceAtItsLatestTime internal/lease/timetable.go \
	'if due < t.ringsAt {' 'if t.ringsAt == never {'
mutant 'a key that ends before its minimum hold' TestAMinimumHoldOutlivesItsHolder internal/lease/limits.go \
	'return t.TTL + c.withDrift(t.MinHold)' 'return t.TTL'

# A lease's life.
mutant 'an end that can be undone' TestAnEndIsFinal internal/lease/lease.go \
	$'if l.state.hasEnded() {\n\t\treturn' $'if false {\n\t\treturn'
mutant 'a late renewal that counts' TestALateRenewalRevivesNothing internal/lease/renew.go \
	'if l.check(now) == nil && worst.Verdict == quorum.Yes {' 'if worst.Verdict == quorum.Yes {'
mutant 'contexts that end after the release' TestContextsEndBeforeTheReleaseIsSent internal/lease/release.go \
	'l.become(released, context.Canceled)' 'defer func() { l.mu.Lock(); l.become(released, context.Canceled); l.mu.Unlock() }()'
mutant 'a value reused after release' TestEachAttemptHasANewValue internal/lease/acquire.go \
	'// newAttempt makes' 'var reused string // newAttempt makes' \
	'l.value = format.NewValue(request.Kind, request.Slot, request.Label)' \
	'if reused == "" { reused = format.NewValue(request.Kind, request.Slot, request.Label) }; l.value = reused'

# Restarts.
mutant 'the restart rule off' TestAYoungYesDoesNotMakeAHolder internal/lease/admission.go \
	'YoungFor: youngFor,' 'YoungFor: 0 * youngFor,'
mutant 'youth that ignores the life of a key' TestAServerIsYoungForTheLifeOfAKey internal/lease/admission.go \
	'max(c.keyLife(t), c.LongestTTL)' 'c.LongestTTL'
mutant 'youth is the larger of TTL and minimum hold, not their sum' 'TestAServerIsYoungForTheLifeOfAKey TestAMinimumHoldSurvivesASlowVoteAndARestart' internal/lease/admission.go \
	'max(c.keyLife(t), c.LongestTTL)' 'max(t.TTL, t.MinHold, c.LongestTTL)'
mutant 'a young yes that counts' TestAYoungYesDoesNotMakeAHolder quorum/restart.go \
	'case r.Young(b):' 'case r.Young(b) && b.Vote != Yes:'
mutant 'no veto for an older node' TestAnOlderNodeVetoesYoungOnes quorum/restart.go \
	'case older && (b.Vote == No ||' 'case false && (b.Vote == No ||'
mutant 'a renewal that counts a new process' TestARenewalDoesNotRestOnARestartedServer internal/lease/trust.go \
	'case process.Since.After(trusts) &&' 'case false &&'
mutant "trust that forgets a rival's longer TTL" TestARenewalDoesNotRestOnANodeThatForgotALongerTTLsVote internal/lease/trust.go \
	'sent.Add(-max(0,' 'sent.Add(0*max(0,'

# Grace.
mutant 'no grace' 'TestAServerWithAPastGrantsNoLockInItsGrace TestAServerWithAPastResumesNoLockInItsGrace' internal/lease/admission.go \
	'age < a.grace() &&' 'false &&'
mutant 'no grace after a restart that the client saw' TestAServerWithAPastGrantsNoLockInItsGrace internal/node/process.go \
	'p.HadPast || (!p.durable &&' 'p.HadPast || (false &&'
mutant 'a token given in a grace' TestAServerWithAPastGivesNoTokenInItsGrace internal/lease/fence.go \
	'Judge: l.client.Admission(&l.terms)' 'Judge: round.Held{}'
mutant 'a grace with no cap' TestTheGraceIsCapped internal/lease/admission.go \
	'return min(a.YoungFor, graceCap)' 'return a.YoungFor'
mutant 'a cap under the strict rule' TestTheStrictRuleDoesNotCapTheGrace internal/lease/admission.go \
	'if a.Strict {' 'if false {'
mutant 'a grace after a restart, with the rule off' TestARestartHasNoGraceWithTheRestartRuleOff internal/node/process.go \
	'newProcess(info, s.node.set.Durable)' 'newProcess(info, false)'
mutant 'a promoted server as old as its process' TestAPromotedServerIsYoung internal/node/process.go \
	'age = min(age, at.Sub(p.promotedBy))' ''
mutant 'a promotion that is no past' 'TestAPromotedServerHasAGraceEvenForAFreshClient TestAPromotedServerHasAGraceEvenWithTheRestartRuleOff' internal/node/process.go \
	'HadPast: info.Promotion != ""' 'HadPast: false'
mutant 'a rolling restart taken for a new set' TestARollingRestartIsNoNewSet internal/lease/admission.go \
	'return restarted > 0 &&' 'return restarted < 0 &&'
mutant 'half of the nodes taken for a new set' TestYoungVotesCountOnlyWhereAMajorityIsYoung quorum/restart.go \
	'young >= majority && plain == Won' 'young > len(ballots)-majority && plain == Won'
mutant 'a barred server that is asked' TestABarredServerIsNotEvenAsked internal/node/exchange.go \
	'l.commands[i].Barred = e.Gate.Bar(process)' '_, _ = i, process'
mutant 'a run missed for a failover long past' TestASingleAttemptWaitsOutAGraceThatCannotBeDated internal/wait/settle.go \
	'ok && notYet.Guessed' 'ok && false'
mutant 'a single attempt that waits out every grace' TestASingleAttemptWaitsOutAGraceThatCannotBeDated internal/wait/settle.go \
	'ok && notYet.Guessed' 'ok'
mutant 'an age that goes back' TestAServersAgeNeverGoesBack internal/node/process.go \
	'p.started = known.started' ''

# Reclaim.
mutant 'no reclaim until the next renewal' TestAHolderReclaimsOnItsBackers internal/lease/reclaim.go \
	'l.reclaim(i, j)' ''
mutant 'a reclaim on a node that is no backer' TestAHolderReclaimsOnlyOnItsBackers internal/lease/reclaim.go \
	'return p.isBacker(from) &&' 'return'
mutant "a reclaim over another's value" TestAReclaimNeverOverwrites scripts/reclaim.lua \
	'not has_room(current, value, group)' false
mutant 'a reclaim over a tombstone' TestAReclaimNeverOverwrites scripts/reclaim.lua \
	"redis.call('ZSCORE', KEYS[4], value)" false
mutant 'a reclaim under a higher fencing mark' TestAReclaimNeverOverwrites scripts/reclaim.lua \
	'token > 0 and' 'false and'
mutant 'a reclaim for only the validity that is left' TestAReclaimStoresAFullTTL internal/lease/reclaim.go \
	'l.terms.TTL+l.restLeft(now)' 'l.validLeft(now)'
mutant "a reclaim that keeps a replica's short expiry" TestAReclaimStoresAFullTTL scripts/reclaim.lua \
	"redis.call('PTTL', key) < tonumber(ttl)" false
mutant 'a reclaim that counts after the grace' TestAReclaimThatIsConfirmedAfterTheGraceDoesNotCount internal/lease/reclaim.go \
	'l.mayReclaim(r.part, from, answer.Process) &&' ''
mutant "a reclaim with no margin for another client's dates" TestAReclaimThatIsConfirmedAfterTheGraceDoesNotCount internal/lease/reclaim.go \
	'grace -= datesDifferBy' ''
mutant "a replaced primary's yes that counts" TestAReplacedPrimarysYesDoesNotCount internal/lease/trust.go \
	'case process.Reign.Precedes(p.reign(from)):' 'case false:'

# Replica acknowledgements.
mutant 'a yes with too few acks' TestAYesWithTooFewAcksIsUnknown internal/transport/acks.go \
	'if got < acks {' 'if got < acks-1 {'
mutant 'an epoch that is not read again' TestAChangedEpochVoidsAGrant internal/transport/direct.go \
	'acks.epoch() != l.info.epoch' false
mutant 'a grant in a young epoch' TestAPrimaryIsYoungAgainWhenAReplicaAttaches internal/lease/admission.go \
	'case sent.Sub(p.SettledBy) < a.YoungFor:' 'case false:'
mutant 'a renewal without acks' TestARenewalNeedsAcksButNoAge internal/node/exchange.go \
	' || e.Kind.renews()' ''
mutant 'a renewal that needs an old epoch' TestARenewalNeedsAcksButNoAge internal/lease/renew.go \
	'Judge: round.Held{}' 'Judge: l.client.Admission(&l.terms)'

# The scripts.
mutant 'an acquire that takes over a key' TestANodeGivesANameToOneValue scripts/acquire.lua \
	'if holds(current, value) or (' 'if current and not in_group or ('
mutant 'a first reader that takes over a key' 'TestTheFirstReaderTakesNoKeyFromAnother TestTheShortWaysDoWhatTheLongOnesDo' scripts/acquire_first.lua \
	"'EXISTS', KEYS[1], KEYS[2]" "'EXISTS', KEYS[2]"
mutant "a last reader that frees another's key" 'TestTheLastReaderFreesOnlyItsOwnGroup TestTheShortWaysDoWhatTheLongOnesDo' scripts/yield_last.lua \
	"string.sub(current, 1, 10) ~= 'rl1-group:'" false
mutant "a last reader that frees another's hold" 'TestTheLastReaderFreesOnlyItsOwnGroup TestTheShortWaysDoWhatTheLongOnesDo' scripts/yield_last.lua \
	'all[1] ~= ARGV[i]' false
mutant 'a renewal that revives' TestARenewalNeitherCreatesNorShortensAKey scripts/renew.lua \
	'local current = read(key)' "redis.call('SET', key, value, 'NX', 'PX', ttl); local current = read(key)"
mutant 'a renewal that shortens' TestARenewalNeitherCreatesNorShortensAKey scripts/renew.lua \
	'left < tonumber(ttl)' true
mutant "a heal that takes another's hold" TestHealingTakesNothingFromOthers scripts/room.lua \
	'current == GROUP .. group and not slot_is_taken(value)' true
mutant "a heal that takes another's rest" TestHealingTakesNothingFromOthers scripts/room.lua \
	'rest_left((read_turn(current))) == 0' true
mutant 'release without comparing the value' TestAReleaseFreesOnlyItsOwnValue scripts/release_one.lua \
	"redis.pcall('GET', KEYS[1]) == ARGV[1]" true
mutant 'release without comparing the value, in a batch' TestAReleaseFreesOnlyItsOwnValue scripts/release.lua \
	'if current[i] == ARGV[i] then' 'if current[i] then'
mutant 'a value resumed twice' TestALateAcquireDoesNotLetAHandleResumeTwice scripts/spend.lua \
	"KEYS[2], 1, 'NX', 'PX'" "KEYS[2], 1, 'PX'"
mutant 'a resume after a forced release' TestAHoldThatWasReleasedByForceIsNotResumedEvenIfItsValueIsBack scripts/revoke.lua \
	"redis.call('SET', KEYS[5], 1," "redis.call('EXISTS', KEYS[4], 1,"
mutant 'a slot given twice' TestASlotHasOneHolder scripts/permit.lua \
	"slot + 1, slot + 1) == 'x'" "slot + 2, slot + 2) == 'x'"
mutant 'a slot map that keeps expired holders' TestTheSlotMapAlwaysAgreesWithAScanOfTheHolders scripts/hold.lua \
	"redis.call('ZREMRANGEBYSCORE', holders, 0, 0)" ''

# Rate limits.
mutant 'a stretch that overlaps the last' TestClientsThatReachDifferentMajoritiesKeepOneLimit scripts/stretch.lua \
	'math.max(mark, now - span)' 'now - span'
mutant "a node that forgot a limit counts at once" TestARestartedNodeDoesNotGiveABurstTwice internal/pacer/claim.go \
	'TTL: limit.memory()' 'TTL: time.Millisecond'
mutant 'a slot that never lapses' TestASlotThatWasNotUsedInTimeIsLost internal/pacer/stock.go \
	'late > 0' 'false'
mutant 'a slot used before its time' TestASlotIsUsedOnceAndOnlyWithinItsSpan internal/pacer/stock.go \
	'(waits || !s.prompt)' 'false'
mutant 'a failed claim left on the nodes' TestASplitVoteWastesNoSlot internal/pacer/outcome.go \
	'c.withdraw(nodes)' ''

# Rules that do not bear on exclusion.
mutant 'requests that overtake those in flight' TestRequestsAboutOneKeyKeepTheirOrder internal/node/queue.go \
	'b.inFlight, e.blocks = true, b' ''
mutant 'a renewal that waits its turn' TestARenewalPassesEveryOtherRequest internal/node/request.go \
	'return 0' 'return 2'
mutant 'every request costs the same' TestABatchIsBoundedByItsCost internal/node/queue.go \
	'return cost * (1 + len(e.Key)/costlyKey)' 'return min(cost, 1)'
mutant 'a failed release forgotten' TestAReleaseIsSentAgainWhenItsNodeIsBack internal/node/health.go \
	'if e.Kind.frees() &&' 'if false &&'
mutant "a node blamed for the client's pause" TestAClientThatIsPausedInARoundBlamesNoNode internal/node/deadline.go \
	'return time.Until(d.due)' 'return 0'
mutant 'a storm of retries in an outage' TestAnOutageIsProbedByOneRetryAtATime internal/watchdog/watchdog.go \
	' || (w.outage && !mayProbe)' ''
mutant 'a split vote left unsettled' TestEvenlySplitVoteIsSettled internal/wait/settle.go \
	'for look, steady := 1, 0; w.lease == nil' 'for look, steady := 1, 0; false'

((${#faults[@]})) || die "No fault contains: $only"

# A test that fails anyway would seem to catch its mutant.
located=$(for test in ${catchers[*]}; do folder=$(folder_of "$test") || exit; echo "$folder $test"; done | sort -u)
for folder in $(cut -d' ' -f1 <<<"$located" | uniq); do
	run_tests "$folder" "$(awk -v folder="$folder" '$1 == folder { print $2 }' <<<"$located" | paste -sd'|' -)" ||
		{ cat log >&2; die 'The tests fail without a mutant.'; }
done

survivors=0
for i in "${!faults[@]}"; do
	cp "${files[i]}" original
	printf '%s\n' "${texts[i]}" >"${files[i]}"
	for test in ${catchers[i]}; do
		if run_tests "$(folder_of "$test")" "$test"; then
			echo "SURVIVED  ${faults[i]}, past $test"
			survivors=$((survivors + 1))
		elif grep -q -- "^--- FAIL: $test " log && ! grep -q 'Error compiling script' log; then
			echo "caught    ${faults[i]}, by $test"
		else
			cat log >&2
			die "${faults[i]}: a copy that does not compile or that hangs proves nothing."
		fi
	done
	mv original "${files[i]}"
done
echo "${#faults[@]} mutants, $survivors survived, in $SECONDS s"
((survivors == 0))
