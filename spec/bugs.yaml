# The planted bugs. tools/mutants plants each in a copy of the code, and runs the checks on it.
# docs/planted-bugs.md says how, and has the results.
#
#   name        what is wrong
#   rule        the rule that it breaks
#   harm        the worst that it can do:
#                 two holders     two callers hold one lock at once
#                 late loss       a holder is told of its loss late, or never
#                 bad token       a fencing token is not above all earlier ones
#                 over the limit  more callers get in than the permits, rate limit or minimum hold allow
#                 revived hold    a hold that had ended, or its key, comes back
#                 lost lock       a holder loses a lock that it should have kept
#                 delay           a caller waits longer than it should
#                 wrong answer    a call fails that should succeed, or fails with the wrong error
#                 stray key       a key is in the wrong place, or stays for good
#   file        the Go or Lua file to change. A bug without one is planted only in the model
#   edits       each old text must be in the file exactly once, and is replaced by the new one
#   tests       each of these tests must fail
#   quick       true if CI is to run those tests against the bug
#   simulation  true if the simulation must catch it. It is tried on every bug that has a file
#   model       the same bug in the model: with this body for a macro, that search of check.sh must find a violation
#   chaos       lines of "DEPLOYMENT FAULT". Chaos must find a violation with each

- topic: Counting votes
  bugs:
  - name: a majority one too small
    rule: A majority is of the configured nodes
    harm: two holders
    file: quorum/quorum.go
    edits:
    - old: 'return n/2 + 1'
      new: 'return max(n/2, 1)'
    tests: [TestAMajorityIsOfTheConfiguredNodes]
    model:
    - {search: renewal, file: redlock.pml, macro: MAJORITY, body: '(COUNT(s) >= 1)'}
    chaos: [masters partition]

  - name: a server that votes twice
    rule: One server has one vote
    harm: two holders
    file: quorum/quorum.go
    edits:
    - old: 'if outranks && other.Server == b.Server {'
      new: 'if outranks && false {'
    tests: [TestOneServerHasOneVote]
    quick: true
    chaos: [masters alias]

  - name: an error taken for a no
    rule: An error is unknown, and never a no
    harm: lost lock
    file: internal/node/request.go
    edits:
    - old: '= quorum.Unknown, result.Err,'
      new: '= quorum.No, result.Err,'
    tests: [TestAnErrorIsNoRefusal]

  - name: go-redis left to resend
    rule: go-redis never sends a command again by itself
    harm: wrong answer
    file: internal/transport/wire.go
    edits:
    - old: '(once) NoRetry() bool { return true }'
      new: '(once) NoRetry() bool { return false }'
    - old: '(setOnce) NoRetry() bool { return true }'
      new: '(setOnce) NoRetry() bool { return false }'
    tests: [TestGoRedisNeverResendsAnAcquire]

  - name: a round that waits for every node
    rule: A round ends when its verdict is certain
    harm: delay
    file: internal/round/round.go
    edits:
    - old: 'if quorum.Enough(len(p.Ballots)-p.heard, len(p.Ballots)) {'
      new: 'if p.heard < len(p.Ballots) {'
    tests: [TestARoundDoesNotWaitForASlowMinority]

  - name: the first name decides for all
    rule: Every name of a lock needs a majority
    harm: two holders
    file: internal/round/round.go
    edits:
    - old: 'if r.Parts[i].Verdict != quorum.Yes && worst.Verdict != quorum.No {'
      new: 'if false {'
    tests: [TestEveryNameNeedsAMajority]
    chaos: [masters calm]

  - name: a token accepted by a minority
    rule: A token needs a majority
    harm: bad token
    file: internal/lease/fence.go
    edits:
    - old: 'if verdict == quorum.Yes &&'
      new: 'if quorum.Count(last.Worst().Ballots).Yes > 0 &&'
    tests: [TestATokenNeedsAMajority]
    model:
    - {search: fencing, file: redlock.pml, macro: TOKEN_ACCEPTED, body: '(COUNT(me.yes & ~me.young) >= 1)'}
    chaos: [masters expire-under-holder]

  - name: Fence asks no node
    rule: A token needs a majority
    harm: bad token
    file: internal/lease/fence.go
    edits:
    - old: 'last = l.propose(token)'
      new: 'if l.token.CompareAndSwap(0, token) { c.lastToken.Store(token); break }; last = l.propose(token)'
    tests: [TestATokenNeedsAMajority]
    quick: true
    simulation: true
    model:
    - {search: fencing, file: redlock.pml, macro: TOKEN_ACCEPTED, body: 'true'}
    chaos: [masters expire-under-holder]

- topic: Time
  bugs:
  - name: a late majority that makes a holder
    rule: Only a majority that is in time makes a holder
    harm: two holders
    file: internal/lease/acquire.go
    edits:
    - old: 'if !inTime ||'
      new: 'if !inTime && false ||'
    tests: [TestAMajorityAfterTheEndOfValidityIsNotCounted]
    quick: true
    chaos: [masters late-majority]

  - name: validity counted from the reply
    rule: Validity counts from the sending
    harm: two holders
    file: internal/lease/acquire.go
    edits:
    - old: 'l.confirm(sent)'
      new: 'l.confirm(now)'
    tests: [TestValidityCountsFromTheSending]
    quick: true
    model:
    - {search: renewal, file: redlock.pml, macro: VALIDITY_LEFT, body: 'VALIDITY'}
    chaos: [masters slow-replies]

  - name: validity counted from the reply, in every round
    rule: Validity counts from the sending
    harm: two holders
    file: internal/lease/lease.go
    edits:
    - old: 'ValidUntil(sent, l.terms.TTL)'
      new: 'ValidUntil(l.now(), l.terms.TTL)'
    tests: [TestValidityCountsFromTheSending]
    model:
    - {search: renewal, file: redlock.pml, macro: VALIDITY_LEFT, body: 'VALIDITY'}
    chaos: [masters slow-replies]

  - name: drift ignored
    rule: Validity leaves out drift
    harm: two holders
    file: clock/clock.go
    edits:
    - old: 'sent.Add(ttl - d.Of(ttl))'
      new: 'sent.Add(ttl)'
    tests: [TestValidityLeavesOutDrift]
    model:
    - {search: renewal, file: redlock.pml, macro: VALIDITY, body: 'TTL'}
    chaos: [masters calm]

  - name: a suspension ignored
    rule: Time spent suspended has passed
    harm: late loss
    file: internal/lease/client.go
    edits:
    - old: 'if suspended {'
      new: 'if suspended && false {'
    tests: [TestSuspendedTimeCountsAsPassed]

  - name: a loss that waits for the renewal
    rule: Loss is signalled by a timer that needs no I/O
    harm: late loss
    file: internal/lease/lease.go
    edits:
    - old: 'min(l.validLeft(now), l.holdLeft(now),'
      new: 'min(l.terms.TTL, l.holdLeft(now),'
    tests: [TestLossIsSignalledWhileARenewalHangs]
    quick: true
    chaos: [masters slow-replies]

  - name: a loss that waits for the timer
    rule: A holder that wakes from a pause sees its loss at the first look
    harm: late loss
    file: internal/lease/lease.go
    edits:
    - old: 'case l.validLeft(now) > 0:'
      new: 'case l.validLeft(now) > 0, l.client.held.entries[l.index].due != never:'
    tests: [TestALossIsSeenBeforeTheTimerFires]
    chaos: [masters stop-holder]

  - name: a loss that waits for another lease's
    rule: Loss is signalled by a timer that needs no I/O
    harm: late loss
    file: internal/lease/renew.go
    edits:
    - old: 'min(l.validLeft(now), l.holdLeft(now)) > 0 {'
      new: 'true {'
    tests: [TestOneLeaseHoldsUpNoOthersLoss]

  - name: a timer that stays set for a later lease
    rule: Loss is signalled by a timer that needs no I/O
    harm: late loss
    file: internal/lease/timetable.go
    edits:
    - old: 'if due < t.ringsAt {'
      new: 'if t.ringsAt == never {'
    tests: [TestTheTimetableGivesEachLeaseOnceAtItsLatestTime]
    chaos: [masters slow-replies]

  - name: a key that ends before its minimum hold
    rule: A key outlives its minimum hold
    harm: over the limit
    file: internal/lease/limits.go
    edits:
    - old: 'return t.TTL + c.withDrift(t.MinHold)'
      new: 'return t.TTL'
    tests: [TestAMinimumHoldOutlivesItsHolder]

- topic: A lease's life
  bugs:
  - name: an end that can be undone
    rule: An end is final
    harm: revived hold
    file: internal/lease/lease.go
    edits:
    - old: "if l.state.hasEnded() {\n\t\treturn"
      new: "if false {\n\t\treturn"
    - old: 'l.client.tickAfter(l, min(' # or it would panic, as the lease has left the timetable
      new: 'if !l.client.held.has(l) { return }; l.client.tickAfter(l, min('
    tests: [TestAnEndIsFinal]
    quick: true

  - name: a late renewal that counts
    rule: A late renewal revives nothing
    harm: revived hold
    file: internal/lease/renew.go
    edits:
    - old: 'if l.check(now) == nil && worst.Verdict == quorum.Yes {'
      new: 'if worst.Verdict == quorum.Yes {'
    tests: [TestALateRenewalRevivesNothing]
    quick: true
    model:
    - {search: renewal, file: redlock.pml, macro: STILL_HELD, body: 'true'}

  - name: a watchdog that renews late
    rule: The watchdog renews at a third of the TTL
    harm: lost lock
    file: internal/lease/lease.go
    edits:
    - old: 'until.Sub(sent)-l.terms.TTL/3'
      new: 'l.terms.TTL/10'
    tests: [TestTheWatchdogRenewsAtAThirdOfTheTTL]

  - name: no healing
    rule: A granted renewal puts the key back on a minority that lacks it
    harm: lost lock
    file: internal/lease/renew.go
    edits:
    - old: 'l.heal()'
      new: ''
    tests: [TestAPartlyRefusedWinIsHealedSoon]

  - name: contexts that end after the release
    rule: The contexts end before the release is sent
    harm: two holders
    file: internal/lease/release.go
    edits:
    - old: 'l.become(released, context.Canceled)'
      new: 'defer func() { l.mu.Lock(); l.become(released, context.Canceled); l.mu.Unlock(); l.client.unregister(l) }()'
    - old: 'l.client.unregister(l) // only now'
      new: '// only now'
    tests: [TestContextsEndBeforeTheReleaseIsSent]
    quick: true
    chaos: [masters slow-replies]

  - name: a value reused after release
    rule: Each attempt has a new value
    harm: two holders
    file: internal/lease/acquire.go
    edits:
    - old: '// newAttempt makes'
      new: 'var reused string // newAttempt makes'
    - old: 'l.value = format.NewValue(request.Kind, request.Slot, request.Label)'
      new: 'if reused == "" { reused = format.NewValue(request.Kind, request.Slot, request.Label) }; l.value = reused'
    tests: [TestEachAttemptHasANewValue]
    quick: true
    model:
    - {search: renewal, file: redlock.pml, macro: FORMER, body: 'VALUE(c)'}
    chaos: [masters calm]

- topic: Restarts
  bugs:
  - name: the restart rule off
    rule: A young yes does not count toward a new lock
    harm: two holders
    file: internal/lease/admission.go
    edits:
    - old: 'YoungFor: youngFor,'
      new: 'YoungFor: 0 * youngFor,'
    tests: [TestAYoungYesDoesNotMakeAHolder]
    quick: true
    simulation: true
    model:
    - {search: renewal, file: redlock.pml, macro: YOUNG, body: '0'}
    chaos: [masters restart-after-win]

  - name: youth that ignores the life of a key
    rule: A server is young for as long as a key lives
    harm: two holders
    file: internal/lease/admission.go
    edits:
    - old: 'max(c.keyLife(t), c.LongestTTL)'
      new: 'c.LongestTTL'
    tests: [TestAServerIsYoungForTheLifeOfAKey]
    chaos: [masters restart-after-win]

  - name: youth is the larger of TTL and minimum hold, not their sum
    rule: A server is young for as long as a key lives
    harm: over the limit
    file: internal/lease/admission.go
    edits:
    - old: 'max(c.keyLife(t), c.LongestTTL)'
      new: 'max(t.TTL, t.MinHold, c.LongestTTL)'
    tests: [TestAServerIsYoungForTheLifeOfAKey, TestAMinimumHoldSurvivesASlowVoteAndARestart]

  - name: a young yes that counts
    rule: A young yes does not count toward a new lock
    harm: two holders
    file: quorum/restart.go
    edits:
    - old: 'case r.Young(b):'
      new: 'case r.Young(b) && b.Vote != Yes:'
    tests: [TestAYoungYesDoesNotMakeAHolder]
    model:
    - {search: renewal, file: redlock.pml, macro: MATURE_MAJORITY, body: 'MAJORITY(me.yes)'}
    chaos: [masters restart-after-win]

  - name: no veto for an older node
    rule: An older node can veto a majority of young ones
    harm: two holders
    file: quorum/restart.go
    edits:
    - old: 'case older && (b.Vote == No ||'
      new: 'case false && (b.Vote == No ||'
    tests: [TestAnOlderNodeVetoesYoungOnes]
    quick: true
    simulation: true
    model:
    - {search: exception, file: redlock.pml, macro: NO_VETO, body: 'true'}
    chaos: [masters restart-majority]

  - name: a renewal that counts a new process
    rule: A renewal does not count a restarted server at once
    harm: two holders
    file: internal/lease/trust.go
    edits:
    - old: 'case process.Since.After(trusts) &&'
      new: 'case false &&'
    tests: [TestARenewalDoesNotRestOnARestartedServer]
    model:
    - {search: renewal, file: redlock.pml, macro: RENEWED, body: 'MAJORITY(me.yes)'}
    - {search: grace, file: reclaim.pml, macro: TRUSTED, body: 'true'}
    chaos: [masters heal-over-vote]

  - name: trust that forgets a rival's longer TTL
    rule: A renewal does not count a restarted server at once
    harm: two holders
    file: internal/lease/trust.go
    edits:
    - old: 'sent.Add(-max(0,'
      new: 'sent.Add(0*max(0,'
    tests: [TestARenewalDoesNotRestOnANodeThatForgotALongerTTLsVote]
    model:
    - {search: grace, file: reclaim.pml, macro: LONGER, body: '0'}
    chaos: [masters heal-over-vote]

- topic: Grace
  bugs:
  - name: no grace
    rule: A server with a past grants no lock in its grace
    harm: two holders
    file: internal/lease/admission.go
    edits:
    - old: 'age < a.grace() &&'
      new: 'false &&'
    tests: [TestAServerWithAPastGrantsNoLockInItsGrace, TestAServerWithAPastResumesNoLockInItsGrace]
    quick: true
    model:
    - {search: grace, file: reclaim.pml, macro: IN_GRACE, body: 'false'}
    - {search: pair, file: failover.pml, macro: IN_GRACE, body: 'false'}
    chaos: [masters restart-majority]

  - name: no grace after a restart that the client saw
    rule: A server with a past grants no lock in its grace
    harm: two holders
    file: internal/node/process.go
    edits:
    - old: 'p.HadPast || (!p.durable &&'
      new: 'p.HadPast || (false &&'
    tests: [TestAServerWithAPastGrantsNoLockInItsGrace]
    model:
    - {search: grace, file: reclaim.pml, macro: IN_GRACE, body: 'false'}
    chaos: [masters restart-majority]

  - name: a token given in a grace
    rule: It gives no token in its grace
    harm: bad token
    file: internal/lease/fence.go
    edits:
    - old: 'Judge: l.client.Admission(&l.terms)'
      new: 'Judge: round.Held{}'
    tests: [TestAServerWithAPastGivesNoTokenInItsGrace]
    model:
    - {search: fencing, file: redlock.pml, macro: TOKEN_ACCEPTED, body: 'MAJORITY(me.yes)'}

  - name: a grace with no cap
    rule: A grace lasts at most 11.5 s, whatever the TTL
    harm: delay
    file: internal/lease/admission.go
    edits:
    - old: 'return min(a.YoungFor, graceCap)'
      new: 'return a.YoungFor'
    tests: [TestTheGraceIsCapped]

  - name: a cap under the strict rule
    rule: Under RestartStrict the grace has no cap
    harm: lost lock
    file: internal/lease/admission.go
    edits:
    - old: 'if a.Strict {'
      new: 'if false {'
    tests: [TestTheStrictRuleDoesNotCapTheGrace]

  - name: a grace after a restart, with the rule off
    rule: Under RestartOff a restart has no grace
    harm: delay
    file: internal/node/process.go
    edits:
    - old: 'newProcess(info, s.node.set.Durable)'
      new: 'newProcess(info, false)'
    tests: [TestARestartHasNoGraceWithTheRestartRuleOff]

  - name: a promoted server as old as its process
    rule: A promoted server is young
    harm: two holders
    file: internal/node/process.go
    edits:
    - old: 'age = min(age, at.Sub(p.promotedBy))'
      new: ''
    tests: [TestAPromotedServerIsYoung]
    model:
    - {search: pair, file: failover.pml, macro: GRACE_OF_PROMOTED, body: '0'}
    chaos: [sentinel promote-after-win]

  - name: a promotion that is no past
    rule: A promoted server has a past, even for a client that never saw its forerunner
    harm: two holders
    file: internal/node/process.go
    edits:
    - old: 'HadPast: info.Promotion != ""'
      new: 'HadPast: false'
    tests: [TestAPromotedServerHasAGraceEvenForAFreshClient, TestAPromotedServerHasAGraceEvenWithTheRestartRuleOff]
    model:
    - {search: pair, file: failover.pml, macro: IN_GRACE, body: 'false'}
    chaos: [sentinel promote-after-win]

  - name: a rolling restart taken for a new set
    rule: A rolling restart does not open the exception for a new set
    harm: two holders
    file: internal/lease/admission.go
    edits:
    - old: 'return restarted > 0 &&'
      new: 'return restarted < 0 &&'
    tests: [TestARollingRestartIsNoNewSet]
    model:
    - {search: rolling, file: reclaim.pml, macro: SPARED, body: 'IN(NO_KNOWN_PAST, n)'}
    chaos: [masters restart-unseen]

  - name: half of the nodes taken for a new set
    rule: Young votes count only where a majority is young
    harm: two holders
    file: quorum/restart.go
    edits:
    - old: 'young >= majority && plain == Won'
      new: 'young > len(ballots)-majority && plain == Won'
    tests: [TestYoungVotesCountOnlyWhereAMajorityIsYoung]
    chaos: [masters restart-half]

  - name: a barred server that is asked
    rule: A server in its grace is not even asked for a lock
    harm: lost lock
    file: internal/node/exchange.go
    edits:
    - old: 'l.commands[i].Barred = e.Gate.Bar(process)'
      new: '_, _ = i, process'
    tests: [TestABarredServerIsNotEvenAsked]

  - name: a run missed for a failover long past
    rule: A call that makes one attempt waits out a grace that cannot be dated
    harm: wrong answer
    file: internal/wait/settle.go
    edits:
    - old: 'ok && notYet.Guessed'
      new: 'ok && false'
    tests: [TestASingleAttemptWaitsOutAGraceThatCannotBeDated]

  - name: a single attempt that waits out every grace
    rule: A call that makes one attempt waits out a grace that cannot be dated
    harm: delay
    file: internal/wait/settle.go
    edits:
    - old: 'ok && notYet.Guessed'
      new: 'ok'
    tests: [TestASingleAttemptWaitsOutAGraceThatCannotBeDated]

  - name: an age that goes back
    rule: A server's age never goes back
    harm: delay
    file: internal/node/process.go
    edits:
    - old: 'p.started = known.started'
      new: ''
    tests: [TestAServersAgeNeverGoesBack]

- topic: Reclaim
  bugs:
  - name: no reclaim until the next renewal
    rule: A holder reclaims within a second, without waiting for its next renewal
    harm: lost lock
    file: internal/lease/reclaim.go
    edits:
    - old: 'l.reclaim(i, j)'
      new: ''
    tests: [TestAHolderReclaimsOnItsBackers]

  - name: a reclaim on a node that is no backer
    rule: A holder reclaims only on its backers
    harm: two holders
    file: internal/lease/reclaim.go
    edits:
    - old: 'return p.isBacker(from) &&'
      new: 'return'
    - old: 'l.hurry()'
      new: 'p.backers.Load().Add(from); l.hurry()'
    tests: [TestAHolderReclaimsOnlyOnItsBackers]
    quick: true
    model:
    - {search: grace, file: reclaim.pml, macro: MAY_RECLAIM, body: 'true'}
    chaos: [masters forgotten-vote]

  - name: a reclaim over another's value
    rule: A reclaim yields to another value, a tombstone or a higher fencing mark
    harm: two holders
    file: scripts/reclaim.lua
    edits:
    - old: 'not has_room(current, value, group)'
      new: 'false'
    tests: [TestAReclaimNeverOverwrites]
    model:
    - {search: pair, file: failover.pml, macro: MAY_RECLAIM, body: 'true'}
    chaos: [masters new-client]

  - name: a reclaim over a tombstone
    rule: A reclaim yields to another value, a tombstone or a higher fencing mark
    harm: revived hold
    file: scripts/reclaim.lua
    edits:
    - old: "redis.call('ZSCORE', KEYS[4], value)"
      new: 'false'
    tests: [TestAReclaimNeverOverwrites]

  - name: a reclaim under a higher fencing mark
    rule: A reclaim yields to another value, a tombstone or a higher fencing mark
    harm: late loss
    file: scripts/reclaim.lua
    edits:
    - old: 'token > 0 and'
      new: 'false and'
    tests: [TestAReclaimNeverOverwrites]
    chaos: [masters new-client]

  - name: a reclaim for only the validity that is left
    rule: A reclaim stores a full TTL
    harm: two holders
    file: internal/lease/reclaim.go
    edits:
    - old: 'l.terms.TTL+l.restLeft(now)'
      new: 'l.validLeft(now)'
    tests: [TestAReclaimStoresAFullTTL]
    model:
    - {search: grace-cap, file: reclaim.pml, macro: RECLAIMED_LIFE, body: 'me.valid'}
    - {search: pair, file: failover.pml, macro: RECLAIMED_LIFE, body: '(me.valid + DRIFT)'}
    chaos: [masters reclaim-mid-renewal]

  - name: a reclaim that keeps a replica's short expiry
    rule: A reclaim stores a full TTL
    harm: two holders
    file: scripts/reclaim.lua
    edits:
    - old: "redis.call('PTTL', key) < tonumber(ttl)"
      new: 'false'
    tests: [TestAReclaimStoresAFullTTL]
    chaos: [sentinel reclaim-then-cut]

  - name: a reclaim that counts after the grace
    rule: A reclaim counts only if it is confirmed within the grace
    harm: late loss
    file: internal/lease/reclaim.go
    edits:
    - old: 'l.mayReclaim(r.part, from, answer.Process) &&'
      new: ''
    tests: [TestAReclaimThatIsConfirmedAfterTheGraceDoesNotCount]
    model:
    - {search: pair, file: failover.pml, macro: RECLAIM_IN_TIME, body: 'true'}

  - name: a reclaim with no margin for another client's dates
    rule: A reclaim counts only if it is confirmed within the grace
    harm: late loss
    file: internal/lease/reclaim.go
    edits:
    - old: 'grace -= datesDifferBy'
      new: ''
    tests: [TestAReclaimThatIsConfirmedAfterTheGraceDoesNotCount]

  - name: a replaced primary's yes that counts
    rule: A replaced primary's yes does not count
    harm: two holders
    file: internal/lease/trust.go
    edits:
    - old: 'case process.Reign.Precedes(p.reigns.on(from)):'
      new: 'case false:'
    tests: [TestAReplacedPrimarysYesDoesNotCount]
    model:
    - {search: pair, file: failover.pml, macro: CURRENT, body: 'true'}
    chaos: [sentinel flip-endpoint]

  - name: a renewal that counts an unconfirmed reclaim
    rule: A reclaim counts only if it is confirmed within the grace
    harm: late loss
    file: internal/lease/trust.go
    edits:
    - old: 'case p.doubted.Has(from):'
      new: 'case false:'
    tests: [TestAReclaimThatIsConfirmedAfterTheGraceDoesNotCount]
    model:
    - {search: pair, file: failover.pml, macro: COUNTS, body: 'CURRENT(s)'}

  - name: a backer made by any late yes
    rule: A holder reclaims only on its backers
    harm: two holders
    file: internal/lease/trust.go
    edits:
    - old: 'err := p.distrust(from, answer.Process, trusts)'
      new: 'err := p.distrust(from, answer.Process, trusts); backers.Add(from)'
    tests: [TestAYesThatDoesNotCountMakesNoBacker]
    model:
    - {search: grace, file: reclaim.pml, macro: COUNTS_LATE, body: 'true'}

  - name: a grace dated by the holder's sighting
    rule: A reclaim counts only if it is confirmed within the grace
    harm: late loss
    file: internal/transport/date.go
    edits:
    - old: 'event+" "); ours {'
      new: 'event+" "); ours && false {'
    tests: [TestASightingDatesAnEventForLaterClients]
    model:
    - {search: pair, file: failover.pml, macro: RECLAIM_IN_TIME, body: '(me.grace > 0)'}

  - name: a promotion's date that is relied on but not stored
    rule: A reclaim counts only if it is confirmed within the grace
    harm: late loss
    file: internal/transport/date.go
    edits:
    - old: 'if l.info.Clock == 0 {'
      new: 'if l.info.Clock == 0 || stored == "" {'
    tests: [TestASightingDatesAnEventForLaterClients]
    model:
    - {search: pair, file: failover.pml, macro: STORES_DATE, body: 'false'}

- topic: Replica acknowledgements
  bugs:
  - name: a yes with too few acks
    rule: A yes with too few acknowledgements is unknown
    harm: two holders
    file: internal/transport/acks.go
    edits:
    - old: 'if got < acks {'
      new: 'if got < acks-1 {'
    tests: [TestAYesWithTooFewAcksIsUnknown]
    model:
    - {search: acks, file: acks.pml, macro: GRANT_ACKED, body: 'true'}
    chaos: [sentinel-acks split-primary]

  - name: an epoch that is not read again
    rule: A grant does not count if a replica attached while it was being acknowledged
    harm: two holders
    file: internal/transport/direct.go
    edits:
    - old: 'acks.epoch() != l.info.epoch'
      new: 'false'
    tests: [TestAChangedEpochVoidsAGrant]
    model:
    - {search: acks, file: acks.pml, macro: READS_EPOCH_AGAIN, body: 'false'}
    chaos: [sentinel-acks wandering-replica]

  - name: a grant in a young epoch
    rule: With acknowledgements, a primary is young again when a replica attaches
    harm: two holders
    file: internal/lease/admission.go
    edits:
    - old: 'case sent.Sub(p.SettledBy) < a.YoungFor:'
      new: 'case false:'
    tests: [TestAPrimaryIsYoungAgainWhenAReplicaAttaches]
    model:
    - {search: acks, file: acks.pml, macro: AGED, body: 'true'}
    chaos: [sentinel-acks late-replica]

  - name: a renewal without acks
    rule: A renewal needs its acknowledgements, but the primary may be young
    harm: two holders
    file: internal/node/exchange.go
    edits:
    - old: ' || e.Kind.renews()'
      new: ''
    tests: [TestARenewalNeedsAcksButNoAge]
    model:
    - {search: acks, file: acks.pml, macro: RENEWAL_ACKED, body: 'true'}
    chaos: [sentinel-acks split-primary]

  - name: a renewal that needs an old epoch
    rule: A renewal needs its acknowledgements, but the primary may be young
    harm: lost lock
    file: internal/lease/renew.go
    edits:
    - old: 'Judge: round.Held{}'
      new: 'Judge: l.client.Admission(&l.terms)'
    tests: [TestARenewalNeedsAcksButNoAge]

  - name: a renewal that need not write
    rule: A renewal always writes, so that its acknowledgements mean something
    harm: two holders
    file: scripts/renew.lua
    edits:
    - old: "redis.call('PEXPIRE', key, left < tonumber(ttl) and ttl or int(left))"
      new: "if left < tonumber(ttl) then redis.call('PEXPIRE', key, ttl) end"
    tests: [TestARenewalWritesEvenIfItsKeyHasLongEnoughToLive]
    model:
    - {search: acks, file: acks.pml, macro: RENEWAL_WRITES, body: 'false'}

  - name: no new youth when a replica attaches
    rule: With acknowledgements, a primary is young again when a replica attaches
    harm: two holders
    file: internal/transport/info.go
    edits:
    - old: 'history, full, partial}'
      new: 'history}'
    tests: [TestAPrimaryIsYoungAgainWhenAReplicaAttaches]
    model:
    - {search: acks, file: acks.pml, macro: ATTACH_BEGINS_EPOCH, body: 'false'}
    chaos: [sentinel-acks late-replica]

  - name: a cap on an epoch's youth
    rule: With acknowledgements, a primary is young again when a replica attaches
    harm: two holders
    file: internal/lease/admission.go
    edits:
    - old: 'case sent.Sub(p.SettledBy) < a.YoungFor:'
      new: 'case sent.Sub(p.SettledBy) < a.grace():'
    tests: [TestTheYouthAfterAReplicaAttachesHasNoCap]
    model:
    - {search: acks, file: acks.pml, macro: AGED, body: '(server[s].youth < YOUNG)'}
    chaos: [sentinel-acks long-ttl-replica]

- topic: The scripts
  bugs:
  - name: an acquire that takes over a key
    rule: A node gives a name to one value, and foreign keys exclude us
    harm: two holders
    file: scripts/acquire.lua
    edits:
    - old: 'if holds(current, value) or ('
      new: 'if current and not in_group or ('
    tests: [TestANodeGivesANameToOneValue]
    quick: true
    model:
    - {search: renewal, file: redlock.pml, macro: MAY_PUT, body: 'true'}
    chaos: [masters calm]

  - name: a SET without NX
    rule: A node gives a name to one value, and foreign keys exclude us
    harm: two holders
    file: internal/transport/transport.go
    edits:
    - old: 'return set.args[:]'
      new: 'return append(set.args[:3], set.args[4:]...)'
    tests: [TestForeignKeysExcludeUsAndAreLeftAlone]
    model:
    - {search: renewal, file: redlock.pml, macro: MAY_PUT, body: 'true'}
    chaos: [masters calm]

  - name: a first waiter that takes a held lock
    rule: The line only says when to ask
    harm: two holders
    file: scripts/acquire.lua
    edits:
    - old: "current == TURN .. '0:' .. place) then"
      new: "first(line) == place) then"
    tests: [TestWaitersBehindAHoldOfManyTTLsGetTheirTurnsInOrder]
    chaos: [masters calm]

  - name: a first reader that takes over a key
    rule: A node gives a name to one value, and foreign keys exclude us
    harm: two holders
    file: scripts/acquire_first.lua
    edits:
    - old: "'EXISTS', KEYS[1], KEYS[2]"
      new: "'EXISTS', KEYS[2]"
    tests: [TestTheFirstReaderTakesNoKeyFromAnother, TestTheShortWaysDoWhatTheLongOnesDo]
    chaos: [masters calm]

  - name: a last reader that frees another's key
    rule: A release removes only its own value
    harm: two holders
    file: scripts/yield_last.lua
    edits:
    - old: "string.sub(current, 1, 10) ~= 'rl1-group:'"
      new: 'false'
    tests: [TestTheLastReaderFreesOnlyItsOwnGroup]
    chaos: [masters evict]

  - name: a last reader that frees another's hold
    rule: A release removes only its own value
    harm: two holders
    file: scripts/yield_last.lua
    edits:
    - old: 'all[1] ~= ARGV[i]'
      new: 'false'
    tests: [TestTheLastReaderFreesOnlyItsOwnGroup, TestTheShortWaysDoWhatTheLongOnesDo]
    chaos: [masters late-release]

  - name: a renewal that revives
    rule: A renewal never creates a key, and never shortens one
    harm: revived hold
    file: scripts/renew.lua
    edits:
    - old: 'local current = read(key)'
      new: "redis.call('SET', key, value, 'NX', 'PX', ttl); local current = read(key)"
    tests: [TestARenewalNeitherCreatesNorShortensAKey]
    quick: true
    chaos: [masters expire-under-holder]

  - name: a renewal that shortens
    rule: A renewal never creates a key, and never shortens one
    harm: over the limit
    file: scripts/renew.lua
    edits:
    - old: 'left < tonumber(ttl)'
      new: 'true'
    tests: [TestARenewalNeitherCreatesNorShortensAKey]

  - name: a heal that takes another's hold
    rule: Healing never takes another's hold or rest
    harm: two holders
    file: scripts/room.lua
    edits:
    - old: 'current == GROUP .. group and not slot_is_taken(value)'
      new: 'true'
    tests: [TestHealingTakesNothingFromOthers]
    quick: true
    chaos: [masters heal-over-vote]

  - name: a heal that takes another's rest
    rule: Healing never takes another's hold or rest
    harm: over the limit
    file: scripts/room.lua
    edits:
    - old: 'rest_left((read_turn(current))) == 0'
      new: 'true'
    tests: [TestHealingTakesNothingFromOthers]

  - name: release without comparing the value
    rule: A release removes only its own value
    harm: two holders
    file: scripts/release_one.lua
    edits:
    - old: "redis.pcall('GET', KEYS[1]) == ARGV[1]"
      new: 'true'
    tests: [TestAReleaseFreesOnlyItsOwnValue]
    quick: true
    model:
    - {search: renewal, file: redlock.pml, macro: MAY_DELETE, body: 'true'}
    chaos: [masters late-release]

  - name: release without comparing the value, in a batch
    rule: A release removes only its own value
    harm: two holders
    file: scripts/release.lua
    edits:
    - old: 'if current[i] == ARGV[i] then'
      new: 'if current[i] then'
    tests: [TestAReleaseFreesOnlyItsOwnValue]
    model:
    - {search: renewal, file: redlock.pml, macro: MAY_DELETE, body: 'true'}
    chaos: [masters late-release]

  - name: a value resumed twice
    rule: A value that was handed over is resumed once
    harm: revived hold
    file: scripts/spend.lua
    edits:
    - old: "KEYS[2], 1, 'NX', 'PX'"
      new: "KEYS[2], 1, 'PX'"
    tests: [TestALateAcquireDoesNotLetAHandleResumeTwice]

  - name: a resume after a forced release
    rule: A value that was released is never counted again
    harm: revived hold
    file: scripts/revoke.lua
    edits:
    - old: "redis.call('SET', KEYS[5], 1,"
      new: "redis.call('EXISTS', KEYS[4], 1,"
    tests: [TestAHoldThatWasReleasedByForceIsNotResumedEvenIfItsValueIsBack]

  - name: a slot given twice
    rule: A node gives a permit's slot to one value
    harm: over the limit
    file: scripts/permit.lua
    edits:
    - old: "slot + 1, slot + 1) == 'x'"
      new: "slot + 2, slot + 2) == 'x'"
    tests: [TestASlotHasOneHolder]
    quick: true
    chaos: [masters calm]

  - name: a slot map that keeps expired holders
    rule: A permit's slot is free once its holder has expired
    harm: delay
    file: scripts/hold.lua
    edits:
    - old: "redis.call('ZREMRANGEBYSCORE', holders, 0, 0)"
      new: ''
    tests: [TestTheSlotMapAlwaysAgreesWithAScanOfTheHolders]

- topic: Rate limits
  bugs:
  - name: a stretch that overlaps the last
    rule: A node gives each stretch of its time to one client
    harm: over the limit
    file: scripts/stretch.lua
    edits:
    - old: 'math.max(mark, now - span)'
      new: 'now - span'
    tests: [TestClientsThatReachDifferentMajoritiesKeepOneLimit]
    chaos: [masters partition]

  - name: a node that forgot a limit counts at once
    rule: A server is young for as long as a stretch matters
    harm: over the limit
    file: internal/pacer/claim.go
    edits:
    - old: 'TTL: limit.memory()'
      new: 'TTL: time.Millisecond'
    tests: [TestARestartedNodeDoesNotGiveABurstTwice]

  - name: a slot that never lapses
    rule: A rate limit's slot is used within the burst's span of its time, or is lost
    harm: over the limit
    file: internal/pacer/stock.go
    edits:
    - old: 'late > 0'
      new: 'false'
    tests: [TestASlotThatWasNotUsedInTimeIsLost]

  - name: a slot used before its time
    rule: A rate limit's slot is used within the burst's span of its time, or is lost
    harm: over the limit
    file: internal/pacer/stock.go
    edits:
    - old: '(waits || !s.prompt)'
      new: 'false'
    tests: [TestASlotIsUsedOnceAndOnlyWithinItsSpan]

  - name: a failed claim left on the nodes
    rule: A stretch that no majority accepted is given back
    harm: delay
    file: internal/pacer/outcome.go
    edits:
    - old: 'c.withdraw(nodes)'
      new: ''
    tests: [TestASplitVoteWastesNoSlot]

- topic: Rules that do not bear on exclusion
  bugs:
  - name: requests that overtake those in flight
    rule: On one server, requests that can store or free a name keep their order
    harm: delay
    file: internal/node/queue.go
    edits:
    - old: 'b.inFlight, e.blocks = true, b'
      new: ''
    tests: [TestRequestsAboutOneKeyKeepTheirOrder]

  - name: a renewal that waits its turn
    rule: Renewals go before all other requests, even those about their own name
    harm: lost lock
    file: internal/node/request.go
    edits:
    - old: 'return 0'
      new: 'return 2'
    tests: [TestARenewalPassesEveryOtherRequest]

  - name: every request costs the same
    rule: A batch is bounded by what it costs the server
    harm: lost lock
    file: internal/node/queue.go
    edits:
    - old: 'return cost * (1 + len(e.Key)/costlyKey)'
      new: 'return min(cost, 1)'
    tests: [TestABatchIsBoundedByItsCost]

  - name: a failed release forgotten
    rule: A release is sent again when its node is back
    harm: delay
    file: internal/node/health.go
    edits:
    - old: 'if e.Kind.frees() &&'
      new: 'if false &&'
    tests: [TestAReleaseIsSentAgainWhenItsNodeIsBack]

  - name: a node blamed for the client's pause
    rule: The client's own delay does not count against a node
    harm: wrong answer
    file: internal/node/deadline.go
    edits:
    - old: 'return time.Until(d.due)'
      new: 'return 0'
    tests: [TestAClientThatIsPausedInARoundBlamesNoNode]

  - name: a storm of retries in an outage
    rule: During an outage, one retry at a time probes for all locks
    harm: lost lock
    file: internal/watchdog/watchdog.go
    edits:
    - old: ' || (w.outage && !mayProbe)'
      new: ''
    tests: [TestAnOutageIsProbedByOneRetryAtATime]

  - name: a split vote left unsettled
    rule: When rivals split a free name, one of them gets it
    harm: wrong answer
    file: internal/wait/settle.go
    edits:
    - old: 'for look, steady := 1, 0; w.lease == nil'
      new: 'for look, steady := 1, 0; false'
    tests: [TestEvenlySplitVoteIsSettled]

  - name: a waiter that does not poll
    rule: Pub/sub is a hint, with a poll behind it
    harm: delay
    file: internal/wait/line.go
    edits:
    - old: 'seen.pause(heard, still))'
      new: 'seen.pause(heard, still)+time.Minute)'
    tests: [TestWaitersPollAndKeepTheirOrderWherePubSubIsDenied]

  - name: a side key that does not start with its lock's
    rule: A lock's side keys start with its key
    harm: stray key
    file: scripts/keys.go
    edits:
    - old: '[]string{key, ".", kind,'
      new: '[]string{kind, ".", key,'
    tests: [TestSideKeysOfAnyNameStartWithItsKeyAndExpire]

  - name: a side key in another Cluster slot
    rule: A lock's side keys share its Cluster slot
    harm: stray key
    file: scripts/keys.go
    edits:
    - old: "opened && strings.IndexByte(rest, '}') > 0"
      new: "!opened || strings.IndexByte(rest, '}') > 0"
    tests: [TestSideKeysShareTheSlotOnAClusterNode]

  - name: a fencing mark that never expires
    rule: A lock's side keys expire
    harm: stray key
    file: scripts/fence.lua
    edits:
    - old: ", 'PX', int((number - now_us()) / 1000 + MARK_LIFE)"
      new: ''
    tests: [TestSideKeysOfAnyNameStartWithItsKeyAndExpire]
    chaos: [masters calm]

# These are no bugs. Each lets a search into a gap that the manual admits, to show that the gap is real.
- topic: The known gaps
  bugs:
  - name: 'gap: no older node can object'
    rule: A search stays out of the gaps that docs/guarantees.md admits
    harm: two holders
    model:
    - {search: exception, file: redlock.pml, macro: IN_THE_GAP, body: 'false'}

  - name: 'gap: a restarted set looks new'
    rule: A search stays out of the gaps that docs/guarantees.md admits
    harm: two holders
    model:
    - {search: newcomer, file: reclaim.pml, macro: GAP_NEW_SET, body: 'false'}

  - name: 'gap: a TTL above the cap, on three nodes'
    rule: A search stays out of the gaps that docs/guarantees.md admits
    harm: two holders
    model:
    - {search: grace-cap, file: reclaim.pml, macro: GAP_CAP, body: 'false'}

  - name: 'gap: a round that outlasts the cap'
    rule: A search stays out of the gaps that docs/guarantees.md admits
    harm: two holders
    model:
    - {search: grace-cap, file: reclaim.pml, macro: GAP_SLOW_ROUND, body: 'false'}

  - name: 'gap: a TTL above the cap, on one node'
    rule: A search stays out of the gaps that docs/guarantees.md admits
    harm: two holders
    model:
    - {search: pair, file: failover.pml, macro: GAP_CAP, body: 'false'}

  - name: 'gap: an old primary that keeps clients'
    rule: A search stays out of the gaps that docs/guarantees.md admits
    harm: two holders
    model:
    - {search: trio, file: failover.pml, macro: GAP_OLD_PRIMARY, body: 'false'}

  - name: 'gap: a second failover hides a loss'
    rule: A search stays out of the gaps that docs/guarantees.md admits
    harm: late loss
    model:
    - {search: trio-cap, file: failover.pml, macro: KNOWS_OF_GRANT, body: '(BIT(MEMBERS) - BIT(s))'}
