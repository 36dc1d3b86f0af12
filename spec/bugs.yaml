# The planted bugs. tools/mutants plants each in a copy of the code, and runs the checks on it.
# spec/planted-bugs.md says how, and has the results.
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
    - old: '= quorum.Unknown, result.Err'
      new: '= quorum.No, result.Err'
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
    tests: [TestGoRedisDoesNotRetryOurCommands]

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
    - old: 'if clock.Left(now, a.votes.until) <= 0 {'
      new: 'if clock.Left(now, a.votes.until) <= 0 && false {'
    tests: [TestAMajorityAfterTheEndOfValidityIsNotCounted]
    quick: true
    chaos: [masters late-majority]

  - name: validity counted from the reply
    rule: Validity counts from the sending
    harm: two holders
    file: internal/lease/acquire.go
    edits:
    - old: 'l.confirm(a.votes)'
      new: 'a.votes.until = l.validUntil(now, l.terms.TTL); l.confirm(a.votes)'
    tests: [TestValidityCountsFromTheSending]
    quick: true
    model:
    - {search: renewal, file: redlock.pml, macro: VALIDITY_LEFT, body: 'VALIDITY'}

  - name: validity counted from the reply, in every round
    rule: Validity counts from the sending
    harm: two holders
    file: internal/lease/votes.go
    edits:
    - old: 'until := v.until'
      new: 'until := l.validUntil(l.now(), v.life)'
    tests: [TestValidityCountsFromTheSending]
    model:
    - {search: renewal, file: redlock.pml, macro: VALIDITY_LEFT, body: 'VALIDITY'}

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
    file: internal/watchdog/timetable.go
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
    - old: 'return l.check(l.now())'
      new: 'return l.cause'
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
    file: internal/watchdog/timetable.go
    edits:
    - old: 'if due < t.ringsAt {'
      new: 'if t.ringsAt == Never {'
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
    - old: 'l.client.held.Set(l, min(' # or it would panic, as the lease has left the timetable
      new: 'for _, kept := range l.client.held.All() { if kept == l { goto set } }; return; set: l.client.held.Set(l, min('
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
    file: internal/lease/votes.go
    edits:
    - old: 'reliance - l.client.Rules.Drift.Of(reliance) - reliance/3'
      new: 'reliance / 10'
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
      new: 'defer func() { l.mu.Lock(); l.become(released, context.Canceled); l.mu.Unlock(); l.client.held.Remove(l) }()'
    - old: 'l.client.held.Remove(l) // only now'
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
    - old: 'l.value = format.NewValue(request.Kind, request.Slot, request.Label, l.need.Horizon, r.Sent)'
      new: 'if reused == "" { reused = format.NewValue(request.Kind, request.Slot, request.Label, l.need.Horizon, r.Sent) }; l.value = reused'
    tests: [TestEachAttemptHasANewValue]
    quick: true
    model:
    - {search: renewal, file: redlock.pml, macro: FORMER, body: 'VALUE(c)'}

- topic: The horizon and the grace
  bugs:
  - name: a yes relied on for a whole TTL
    rule: No yes is relied on for longer than the horizon
    harm: two holders
    file: internal/lease/horizon.go
    edits:
    - old: 'return min(life, l.need.Horizon)'
      new: 'return life'
    tests: [TestNoYesIsReliedOnBeyondTheHorizon]
    quick: true
    model:
    - {search: grace, file: reclaim.pml, macro: RELIANCE, body: 'TTL(c)'}
    - {search: acks-pair, file: acks.pml, macro: RELIANCE, body: 'TTL(c)'}

  - name: a confirmation that only reads the key
    rule: No yes is relied on for longer than the horizon
    harm: two holders
    model:
    - {search: grace, file: reclaim.pml, macro: RENEWED_LIFE, body: '1'}

  - name: a confirmation that starts the TTL again
    rule: A lock that is not renewed lasts for its TTL
    harm: delay
    file: internal/lease/horizon.go
    edits:
    - old: 'if l.expires == nil {'
      new: 'if true {'
    tests: [TestALongLockWithoutRenewalLastsForItsTTL]

  - name: a short horizon under the strict rule
    rule: Under RestartStrict a longer TTL is the lock's horizon
    harm: lost lock
    file: internal/lease/horizon.go
    edits:
    - old: 'case c.RestartStrict &&'
      new: 'case false &&'
    tests: [TestTheStrictRuleMakesALongTTLTheHorizon]

  - name: no grace
    rule: A server grants nothing new in its grace
    harm: two holders
    file: internal/reign/need.go
    edits:
    - old: 'case n.InGrace(r, sent):'
      new: 'case false:'
    tests: [TestAServerGrantsNothingNewInItsGrace, TestAMajorityThatHasJustStartedIsNoException]
    quick: true
    model:
    - {search: renewal, file: redlock.pml, macro: MATURE_MAJORITY, body: 'MAJORITY(me.yes)'}
    - {search: grace, file: reclaim.pml, macro: MAY_GRANT, body: 'true'}
    - {search: pair, file: failover.pml, macro: MAY_GRANT, body: 'true'}

  - name: a grace shorter than the horizon
    rule: A server grants nothing new in its grace
    harm: two holders
    file: internal/reign/need.go
    edits:
    - old: 'Grace: horizon + rules.Drift.Of(horizon)'
      new: 'Grace: horizon - horizon/10'
    tests: [TestAServerGrantsNothingNewInItsGrace]
    model:
    - {search: grace, file: reclaim.pml, macro: GRACE, body: '(HORIZON - 1)'}
    - {search: acks, file: acks.pml, macro: AGED, body: '(server[s].grace < GRACE)'}

  - name: a grace as long as the asker's TTL
    rule: A server grants nothing new in its grace
    harm: two holders
    file: internal/lease/horizon.go
    edits:
    - old: 'c.RestartStrict && t.TTL > c.Rules.Horizon'
      new: 't.TTL < c.Rules.Horizon'
    tests: [TestAServerGrantsNothingNewInItsGrace]
    model:
    - {search: grace-short, file: reclaim.pml, macro: MAY_GRANT, body: '(node[n].grace <= HORIZON - RELIANCE)'}

  - name: a token given in a grace
    rule: A server grants nothing new in its grace
    harm: bad token
    file: internal/lease/fence.go
    edits:
    - old: 'p.Need = l.need'
      new: ''
    tests: [TestAServerGrantsNothingNewInItsGrace]
    model:
    - {search: fencing, file: redlock.pml, macro: TOKEN_ACCEPTED, body: 'MAJORITY(me.yes)'}

  - name: a grant that is not judged again when it is heard
    rule: A grant is judged again when it is heard
    harm: two holders
    file: internal/node/exchange.go
    edits:
    - old: 'l.answer.Vote == quorum.Yes && e.asksForNew()'
      new: 'false'
    tests: [TestAnEvictionDuringAGrantVoidsIt]

  - name: a vouch judged at the sending of a grant
    rule: A grant is judged again when it is heard
    harm: two holders
    file: internal/node/gate.go
    edits:
    - old: 'need.Doubt(&p.Reign, now)'
      new: 'need.Doubt(&p.Reign, sent)'
    tests: [TestAGrantThatIsHeardAfterTheAnswerWentStaleDoesNotCount]
    model:
    - {search: pair, file: failover.pml, macro: VOUCH_IS_FRESH, body: '(server[me.from].vouch + ELAPSED >= HORIZON - FRESH)'}

  - name: a barred server that is asked
    rule: A server in its grace is not even asked for a lock
    harm: lost lock
    file: internal/node/gate.go
    edits:
    - old: 'c.Barred = n.set.Bar(e.Need, process, *e.Sent, now)'
      new: ''
    tests: [TestABarredServerIsNotEvenAsked]

  - name: a grace after a restart, with the rule off
    rule: Under RestartOff a restart has no grace
    harm: delay
    file: internal/reign/reign.go
    edits:
    - old: '!rules.Durable {'
      new: 'true {'
    tests: [TestWithTheRestartRuleOffOnlyARestartHasNoGrace]

  - name: a first call that fails on a new server
    rule: A call that makes one attempt waits out a grace that its client found on connecting
    harm: wrong answer
    file: internal/reign/need.go
    edits:
    - old: 'return !g.witnessed &&'
      new: 'return false &&'
    tests: [TestASingleAttemptWaitsOutAGraceThatItsClientFound]

  - name: a single attempt that waits out every grace
    rule: A call that makes one attempt waits out a grace that its client found on connecting
    harm: delay
    file: internal/reign/need.go
    edits:
    - old: 'return !g.witnessed &&'
      new: 'return'
    tests: [TestASingleAttemptWaitsOutAGraceThatItsClientFound]

  - name: a forced release with no stand-in
    rule: A forced release keeps the name closed until the holder has stopped
    harm: two holders
    file: internal/admin/revoke.go
    edits:
    - old: 'call.StandIn = format.StandIn(value)'
      new: ''
    tests: [TestAForcedReleaseKeepsTheNameClosed]

  - name: a stand-in shorter than the horizon
    rule: A forced release keeps the name closed until the holder has stopped
    harm: two holders
    file: internal/admin/revoke.go
    edits:
    - old: 'holder.Horizon + time.Millisecond'
      new: 'holder.Horizon - time.Second'
    tests: [TestAForcedReleaseKeepsTheNameClosed]
    model:
    - {search: eviction, file: reclaim.pml, macro: STAND_IN_LIFE, body: '(HORIZON - 1)'}
    - {search: pair-mishap, file: failover.pml, macro: STAND_IN_LIFE, body: '(HORIZON - 1)'}

- topic: Reigns
  bugs:
  - name: a restart that begins no reign
    rule: Every way of forgetting begins a reign
    harm: two holders
    file: internal/reign/reign.go
    edits:
    - old: 'later(later(r.started, r.sighted), r.slot)'
      new: 'later(r.sighted, r.slot)'
    tests: [TestEveryWayOfForgettingBeginsAReign]
    model:
    - {search: renewal, file: redlock.pml, macro: GRACE, body: '0'}

  - name: a promoted server as old as its process
    rule: Every way of forgetting begins a reign
    harm: two holders
    file: internal/reign/reign.go
    edits:
    - old: 'case said.Promotion != "":'
      new: 'case false:'
    tests: [TestEveryWayOfForgettingBeginsAReign]
    model:
    - {search: pair, file: failover.pml, macro: GRACE_OF_PROMOTED, body: '0'}

  - name: another process that begins no reign
    rule: Every way of forgetting begins a reign
    harm: two holders
    file: internal/reign/reign.go
    edits:
    - old: 'case replaced:'
      new: 'case false:'
    tests: [TestEveryWayOfForgettingBeginsAReign]

  - name: an eviction that begins no reign
    rule: Every way of forgetting begins a reign
    harm: two holders
    file: internal/reign/sighting.go
    edits:
    - old: ' && m.Evicted == earlier.Evicted'
      new: ''
    tests: [TestEveryWayOfForgettingBeginsAReign]
    model:
    - {search: pair-mishap, file: failover.pml, macro: GRACE_OF_EVICTION, body: '0'}

  - name: a server trusted though it hides promotions
    rule: Every way of forgetting begins a reign
    harm: two holders
    file: internal/reign/reign.go
    edits:
    - old: 'case said.HidesPromotion || !said.HasUptime:'
      new: 'case false:'
    tests: [TestAServerThatHidesPromotionsIsNewUntilItHasASighting]

  - name: evictions counted before the request
    rule: After a batch, the server must show that its reign went on
    harm: two holders
    file: internal/transport/receipt.go
    edits:
    - old: 'return r.stats.Cmd == nil || infoField(stats, "evicted_keys") == before.Evicted'
      new: 'return true'
    tests: [TestAnEvictionDuringAGrantVoidsIt]
    model:
    - {search: eviction, file: reclaim.pml, macro: SEES_EVICTION, body: 'false'}

  - name: a vote for a server that cannot be dated
    rule: A server that cannot be dated has no vote
    harm: two holders
    file: internal/reign/need.go
    edits:
    - old: 'case r.Undatable != nil:'
      new: 'case false:'
    tests: [TestAServerThatCannotBeDatedHasNoVote]

  - name: an uptime taken as exact
    rule: A restart is dated no earlier than it happened
    harm: two holders
    file: internal/reign/reign.go
    edits:
    - old: 'age := said.Uptime - time.Second'
      new: 'age := said.Uptime'
    tests: [TestARestartIsDatedWithinASecondAndNeverLaterThanBefore]

  - name: a grace that begins again
    rule: A restart's date never moves later
    harm: delay
    file: internal/reign/reign.go
    edits:
    - old: ' && (r.upBy.IsZero() || upBy.Before(r.upBy))'
      new: ''
    tests: [TestARestartIsDatedWithinASecondAndNeverLaterThanBefore]

  - name: a replicated server's restart without the lag
    rule: A replicated server's restart has the lag added
    harm: two holders
    file: internal/reign/reign.go
    edits:
    - old: 'r.started = r.upBy.Add(rules.Lag)'
      new: ''
    tests: [TestEveryWayOfForgettingBeginsAReign]
    model:
    - {search: pair-mishap, file: failover.pml, macro: GRACE_OF_RESTARTED, body: 'HORIZON'}

  - name: a promotion's grace without the lag
    rule: A new primary is dated by the authority, with the lag added
    harm: two holders
    file: internal/reign/reign.go
    edits:
    - old: 'later(vouch.Answered, said.Seen).Add(rules.Lag)'
      new: 'later(vouch.Answered, said.Seen)'
    tests: [TestANewPrimarysGraceAllowsForTheLag]
    model:
    - {search: pair, file: failover.pml, macro: GRACE_OF_PROMOTED, body: 'HORIZON'}

  - name: a new primary dated without the authority
    rule: A new primary is dated by the authority, with the lag added
    harm: two holders
    file: internal/reign/reign.go
    edits:
    - old: '= !vouch.Asked.Before(said.Asked)'
      new: '= true'
    tests: [TestOnlyTheAuthorityLetsANewPrimaryBeDated]

  - name: a sighting believed of another process
    rule: A sighting is believed only of the reign that it names
    harm: two holders
    file: internal/reign/sighting.go
    edits:
    - old: ' && said.continues(said.Sighting.Mark)'
      new: ''
    tests: [TestAServerThatHidesPromotionsIsNewUntilItHasASighting]
    model:
    - {search: pair, file: failover.pml, macro: STAGE_OF_PROMOTED, body: 'SEEN'}

  - name: an old sighting believed of a primary that comes back
    rule: A sighting is believed only of the reign that it names
    harm: two holders
    file: internal/reign/reign.go
    edits:
    - old: ' && (!replaced || !said.local(stored.Since).Before(known.lastNamed()))'
      new: ''
    tests: [TestAPrimaryThatComesBackBeginsAReign]

  - name: a sighting that moves back
    rule: A sighting only moves forward
    harm: two holders
    file: scripts/sight.lua
    edits:
    - old: 'tonumber(old_date) > tonumber(date)'
      new: 'false'
    tests: [TestASightingOnlyMovesForward]

  - name: a sighting that is not stored
    rule: Later clients go by the first sighting
    harm: delay
    file: internal/transport/date.go
    edits:
    - old: '(!news && !isNew)'
      new: '(!news && !isNew) || true'
    tests: [TestAPromotionIsDatedByItsFirstSighting]

  - name: a slot that leaves its grace behind
    rule: A Cluster's slot takes the youngest reign of any shard
    harm: two holders
    file: internal/node/census.go
    edits:
    - old: 'c.youngest = since'
      new: ''
    tests: [TestSlotThatLeavesAPromotedShardTakesItsGraceAlong]

  - name: a slot's date that is ignored
    rule: A Cluster's slot takes the youngest reign of any shard
    harm: two holders
    file: internal/reign/reign.go
    edits:
    - old: 'if since.After(r.Since()) {'
      new: 'if false {'
    tests: [TestASlotTakesTheYoungerReign]

  - name: no grace after a failover that lost a write
    rule: Only a failover that lost nothing has no grace
    harm: two holders
    file: internal/reign/lossless.go
    edits:
    - old: '|| !resyncedInPart'
      new: '|| (!resyncedInPart && false)'
    tests: [TestOnlyAFailoverThatLostNothingHasNoGrace]
    model:
    - {search: handover, file: failover.pml, macro: HEIR_HAS_KEY, body: 'false'}

  - name: a sibling taken for the old primary
    rule: Only a failover that lost nothing has no grace
    harm: two holders
    file: internal/reign/lossless.go
    edits:
    - old: 'follower.Process == r.prior.Process && '
      new: ''
    tests: [TestOnlyAFailoverThatLostNothingHasNoGrace]

  - name: an heir whose clock is ahead
    rule: Only a failover that lost nothing has no grace
    harm: two holders
    file: internal/reign/lossless.go
    edits:
    - old: '|| !clocksAgree'
      new: '|| (!clocksAgree && false)'
    tests: [TestOnlyAFailoverThatLostNothingHasNoGrace]

  - name: an heir that drops the grace it inherits
    rule: An heir keeps what is left of the old grace
    harm: two holders
    file: internal/reign/lossless.go
    edits:
    - old: 'if r.prior.Since != 0 {'
      new: 'if false {'
    tests: [TestAnHeirKeepsWhatIsLeftOfTheOldGraceAndTellsOtherClients]
    model:
    - {search: handover, file: failover.pml, macro: HEIRS_GRACE, body: '0'}

- topic: The authority
  bugs:
  - name: a yes relied on beyond its vouch
    rule: A replicated server's yes is relied on for the horizon from its vouch
    harm: two holders
    file: internal/lease/horizon.go
    edits:
    - old: 'l.need.Horizon == 0 || !p.Reign.Replicated'
      new: 'true'
    tests: [TestAYesIsReliedOnForTheHorizonFromTheAuthoritysAnswer]
    quick: true
    model:
    - {search: pair, file: failover.pml, macro: VOUCHED_FOR, body: 'HORIZON'}

  - name: a grant with a stale vouch
    rule: A replicated server's yes needs a fresh vouch
    harm: two holders
    file: internal/reign/need.go
    edits:
    - old: 'case r.Pending, r.Replicated &&'
      new: 'case r.Pending, false &&'
    tests: [TestAReplicatedServerNeedsAFreshAnswerOfTheAuthority]
    model:
    - {search: pair, file: failover.pml, macro: VOUCH_IS_FRESH, body: 'true'}

  - name: a vouch dated when it is stored
    rule: A stored vouch keeps its age
    harm: two holders
    file: internal/reign/sighting.go
    edits:
    - old: 'said.Clock + r.Vouched.Sub(said.Seen).Microseconds()'
      new: 'said.Clock'
    tests: [TestAStoredVouchKeepsItsAge]
    model:
    - {search: pair, file: failover.pml, macro: STORED_VOUCH, body: 'HORIZON'}

  - name: a grant with no vouch from after the grace
    rule: A grant needs one vouch from after the grace
    harm: two holders
    file: internal/reign/need.go
    edits:
    - old: 'case !r.Replicated &&'
      new: 'case false &&'
    tests: [TestALoneServerIsCheckedAsItsGraceEnds]
    model:
    - {search: trio, file: failover.pml, macro: MAY_GRANT, body: '(server[s].stage >= SEEN && server[s].grace == 0)'}

  - name: an address that is not dialled again
    rule: An address's authority is a new connection
    harm: two holders
    file: internal/transport/authority.go
    edits:
    - old: 'return e.dialAfresh(ctx)'
      new: 'return about.Process, nil'
    tests: [TestAReplicatedServerNeedsAFreshAnswerOfTheAuthority]

  - name: the first Sentinel believed
    rule: A Sentinel group's authority is a majority of the listed Sentinels
    harm: two holders
    file: internal/dial/sentinels.go
    edits:
    - old: 'quorum.Enough(most, len(c.sentinels))'
      new: 'most > 0'
    tests: [TestMajorityOfSentinelsOutvotesOneThatIsWrong]

  - name: one of a Cluster's primaries believed
    rule: A Cluster's authority is a majority of its primaries
    harm: two holders
    file: internal/transport/authority.go
    edits:
    - old: 'needed := quorum.Majority(len(primaries))'
      new: 'needed := min(quorum.Majority(len(primaries)), 1)'
    tests: [TestAMajorityOfAClustersPrimariesMustNameAServer]

  - name: a promoted server that vouches for itself
    rule: A Cluster's authority is a majority of its primaries
    harm: two holders
    file: internal/transport/authority.go
    edits:
    - old: 'if withoutItself &&'
      new: 'if false &&'
    tests: [TestAMajorityOfAClustersPrimariesMustNameAServer]

- topic: Reclaim
  bugs:
  - name: no reclaim until the next renewal
    rule: After a restart or a failover, a holder reclaims without waiting for its next renewal
    harm: lost lock
    file: internal/lease/reclaim.go
    edits:
    - old: 'l.reclaimDue = true'
      new: ''
    tests: [TestAHolderReclaimsOnItsBackers]

  - name: no reclaim of a key that was evicted just after its renewal
    rule: In the grace of an eviction, every renewal to a backer is a reclaim
    harm: lost lock
    file: internal/lease/reclaim.go
    edits:
    - old: 'p.Evicted != "" && p.Evicted != "0"'
      new: 'false'
    tests: [TestAKeyThatIsEvictedJustAfterItsRenewalIsReclaimed]

  - name: a reclaim on a node that is no backer
    rule: A holder reclaims only on its backers
    harm: two holders
    file: internal/lease/reclaim.go
    edits:
    - old: 'l.isBacker(v, now) && l.need'
      new: 'l.need'
    - old: '(!v.from.SameReign(p) ||'
      new: '(v.from == nil || !v.from.SameReign(p) ||'
    - old: '(to.Process != v.from.Process ||'
      new: '(v.from == nil || to.Process != v.from.Process ||'
    tests: [TestAHolderReclaimsOnlyOnItsBackers]
    quick: true
    model:
    - {search: grace, file: reclaim.pml, macro: MAY_RECLAIM, body: 'MAY_PUT(n)'}

  - name: a renewal that counts any node in its grace
    rule: In a grace, only a backer's yes counts
    harm: two holders
    file: internal/lease/votes.go
    edits:
    - old: "now):\n\t\treturn err"
      new: "now):\n\t\treturn nil"
    tests: [TestOnlyABackersYesCountsInAGrace]
    model:
    - {search: grace, file: reclaim.pml, macro: COUNTS, body: 'true'}
    - {search: renewal, file: redlock.pml, macro: RENEWED, body: 'MAJORITY(me.yes)'}

  - name: a backer for ever
    rule: A node is a backer only while its yes is relied on
    harm: two holders
    file: internal/lease/votes.go
    edits:
    - old: 'v.see(ranOut)'
      new: ''
    tests: [TestANodeIsABackerOnlyWhileItsYesIsReliedOn, TestAReclaimThatIsHeardAfterTheNodeStoppedBackingDoesNotCount]
    model:
    - {search: grace, file: reclaim.pml, macro: BACKING_LEFT, body: 't'}

  - name: a reclaim over another's value
    rule: A reclaim yields to another value, a tombstone or a higher fencing mark
    harm: two holders
    file: scripts/reclaim.lua
    edits:
    - old: 'not store.has_room(lock, current, value, group)'
      new: 'false'
    tests: [TestAReclaimYieldsToWhatShowsAnotherHolder]
    model:
    - {search: grace, file: reclaim.pml, macro: MAY_RECLAIM, body: 'true'}

  - name: a reclaim over a tombstone
    rule: A reclaim yields to another value, a tombstone or a higher fencing mark
    harm: revived hold
    file: scripts/reclaim.lua
    edits:
    - old: "redis.call('ZSCORE', KEYS[4], value)"
      new: 'false'
    tests: [TestAReclaimYieldsToWhatShowsAnotherHolder]

  - name: a reclaim under a higher fencing mark
    rule: A reclaim yields to another value, a tombstone or a higher fencing mark
    harm: late loss
    file: scripts/reclaim.lua
    edits:
    - old: 'token > 0 and'
      new: 'false and'
    tests: [TestAReclaimYieldsToWhatShowsAnotherHolder]

  - name: a reclaim for only the validity that is left
    rule: A reclaim stores a full TTL
    harm: two holders
    file: internal/lease/reclaim.go
    edits:
    - old: 'v.life+l.minHoldLeft(now)'
      new: 'l.validLeft(now)'
    tests: [TestAReclaimStoresAFullTTL]
    model:
    - {search: grace, file: reclaim.pml, macro: RENEWED_LIFE, body: 'me.valid'}
    - {search: pair, file: failover.pml, macro: RENEWED_LIFE, body: 'me.valid'}

  - name: a reclaim that keeps a replica's short expiry
    rule: A reclaim stores a full TTL
    harm: two holders
    file: scripts/reclaim.lua
    edits:
    - old: "math.max(redis.call('PTTL', lock.key), tonumber(ttl))"
      new: "redis.call('PTTL', lock.key)"
    tests: [TestAReclaimStoresAFullTTL]

  - name: a reclaim that replaces whatever it finds
    rule: A reclaim replaces only the remnant that it has seen, and only in time
    harm: two holders
    file: scripts/reclaim.lua
    edits:
    - old: 'in_the_way ~= ARGV[5] or '
      new: ''
    tests: [TestAReclaimReplacesOnlyTheRemnantThatItHasSeen]
    model:
    - {search: pair, file: failover.pml, macro: REPLACES_ANY_VALUE, body: 'true'}

  - name: a replacing reclaim with no deadline
    rule: A reclaim replaces only the remnant that it has seen, and only in time
    harm: two holders
    file: scripts/reclaim.lua
    edits:
    - old: ' or common.now_us() >= tonumber(ARGV[6])'
      new: ''
    tests: [TestAReclaimReplacesOnlyTheRemnantThatItHasSeen]
    model:
    - {search: eviction-both, file: reclaim.pml, macro: DEADLINE_LEFT, body: 'me.replacing'}

  - name: a value replaced on a node that is no backer
    rule: A holder reclaims only on its backers
    harm: two holders
    model:
    - {search: eviction-both, file: reclaim.pml, macro: MAY_REPLACE, body: '(node[0].key == VALUE(1 - c))'}

  - name: a value replaced after a restart
    rule: Only a promotion or an eviction leaves a remnant
    harm: late loss
    file: internal/lease/reclaim.go
    edits:
    - old: 'if restarted &&'
      new: 'if false && restarted &&'
    tests: [TestAReclaimYieldsToWhatShowsAnotherHolder]

  - name: a move that leaves a short key behind
    rule: A holder that moves keeps its key on the old primary
    harm: two holders
    file: internal/lease/reclaim.go
    edits:
    - old: 'case move == reign.Safe, voter.standing == cleared:'
      new: 'case true:'
    tests: [TestAHolderThatMovesKeepsItsKeyOnTheOldPrimary, TestAHolderThatCannotReachTheOldPrimaryMovesOnlyIfItsKeyThereLasts]
    model:
    - {search: pair, file: failover.pml, macro: KEY_OUTLASTS, body: 'true'}

  - name: a last renewal on the old primary that stores only a TTL
    rule: A holder that moves keeps its key on the old primary
    harm: two holders
    file: internal/lease/reclaim.go
    edits:
    - old: 'l.hold(p.key, life)'
      new: 'l.hold(p.key, min(life, l.terms.TTL))'
    tests: [TestAHolderThatMovesKeepsItsKeyOnTheOldPrimary]
    model:
    - {search: pair, file: failover.pml, macro: PROLONGED_LIFE, body: 'TTL(c)'}

  - name: a move that forgets how old a vouch may be
    rule: A holder moves only if no earlier primary can grant its name
    harm: two holders
    file: internal/reign/move.go
    edits:
    - old: 'took.namedUntil.Add(n.Fresh)'
      new: 'took.namedUntil'
    tests: [TestAHolderMovesOnlyIfNoEarlierPrimaryCanGrantItsName]
    model:
    - {search: pair, file: failover.pml, macro: KEY_OUTLASTS, body: '(me.kept > LAST_VOUCH)'}

  - name: a move past a primary that was never seen
    rule: A holder moves only if no earlier primary can grant its name
    harm: two holders
    file: internal/reign/move.go
    edits:
    - old: ', took.namedUntil.After(earlier(b.From.Vouched, b.Sent).Add(n.Horizon))'
      new: ''
    tests: [TestAHolderMovesOnlyIfNoEarlierPrimaryCanGrantItsName]
    model:
    - {search: trio, file: failover.pml, macro: NONE_IN_BETWEEN, body: 'true'}

  - name: an old primary taken for gone, though it may have an heir
    rule: A holder moves only if no earlier primary can grant its name
    harm: two holders
    file: internal/reign/reign.go
    edits:
    - old: 'said.Member != "" && said.Member == known.member'
      new: 'true'
    tests: [TestAHolderMovesOnlyIfNoEarlierPrimaryCanGrantItsName]
    model:
    - {search: handover, file: failover.pml, macro: KEY_OUTLASTS, body: '(me.kept > LAST_VOUCH + FRESH || server[me.home].stage == REPLICA)'}

  - name: an old key trusted beyond the horizon
    rule: A holder moves only if no earlier primary can grant its name
    harm: two holders
    model:
    - {search: pair-mishap, file: failover.pml, macro: KEPT_FOR, body: '(TTL(c) - ELAPSED)'}

- topic: Replica acknowledgements
  bugs:
  - name: a yes with too few acks
    rule: A yes with too few acknowledgements is unknown
    harm: two holders
    file: internal/transport/receipt.go
    edits:
    - old: 'if got < r.acks {'
      new: 'if got < r.acks-1 {'
    tests: [TestAYesWithTooFewAcksIsUnknown]
    model:
    - {search: acks, file: acks.pml, macro: GRANT_ACKED, body: 'true'}

  - name: an epoch that is not read again
    rule: After a batch, the server must show that its reign went on
    harm: two holders
    file: internal/transport/receipt.go
    edits:
    - old: 'epochOf(r.replication.text(), stats) != before.Epoch'
      new: 'epochOf(r.replication.text(), stats) == ""'
    tests: [TestAChangedEpochVoidsAGrant]
    model:
    - {search: acks, file: acks.pml, macro: READS_REIGN_AGAIN, body: 'false'}

  - name: a grant just after a replica has attached
    rule: With acknowledgements, a replica that attaches begins a reign
    harm: two holders
    file: internal/reign/sighting.go
    edits:
    - old: ' && m.Epoch == earlier.Epoch'
      new: ''
    tests: [TestAPrimaryHasAGraceAgainWhenAReplicaAttaches]
    model:
    - {search: acks, file: acks.pml, macro: AGED, body: 'true'}

  - name: a replica that attaches unnoticed
    rule: With acknowledgements, a replica that attaches begins a reign
    harm: two holders
    file: internal/transport/info.go
    edits:
    - old: 'history, full, partial}'
      new: 'history}'
    tests: [TestAPrimaryHasAGraceAgainWhenAReplicaAttaches]
    model:
    - {search: acks, file: acks.pml, macro: ATTACH_BEGINS_REIGN, body: 'false'}

  - name: a renewal without acks
    rule: A renewal needs its acknowledgements, but the primary may be in its grace
    harm: two holders
    file: internal/node/exchange.go
    edits:
    - old: 'Counted: e.Need != nil'
      new: 'Counted: e.asksForNew()'
    tests: [TestARenewalNeedsAcksButNoAge]
    model:
    - {search: acks, file: acks.pml, macro: RENEWAL_ACKED, body: 'true'}

  - name: a renewal that waits out the grace
    rule: A renewal needs its acknowledgements, but the primary may be in its grace
    harm: lost lock
    file: internal/lease/votes.go
    edits:
    - old: 'case !l.isBacker(&p.voters[from], now):'
      new: 'case true:'
    tests: [TestARenewalNeedsAcksButNoAge]

  - name: a renewal that need not write
    rule: A renewal always writes, so that its acknowledgements mean something
    harm: two holders
    file: scripts/renew.lua
    edits:
    - old: "redis.call('PEXPIRE', lock.key, left < tonumber(ttl) and ttl or common.int(left))"
      new: "if left < tonumber(ttl) then redis.call('PEXPIRE', lock.key, ttl) end"
    tests: [TestARenewalWritesEvenIfItsKeyHasLongEnoughToLive]
    model:
    - {search: acks, file: acks.pml, macro: RENEWAL_WRITES, body: 'false'}

- topic: The scripts
  bugs:
  - name: an acquire that takes over a key
    rule: A node gives a name to one value, and foreign keys exclude us
    harm: two holders
    file: scripts/acquire.lua
    edits:
    - old: 'if hold.holds(lock, current, value) or ('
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
    - old: "current == line.TURN .. '0:' .. place) then"
      new: "redis.call('ZRANGEBYSCORE', lock.line, 0, '+inf')[1] == place) then"
    tests: [TestWaitersBehindAHoldOfManyTTLsGetTheirTurnsInOrder]
    chaos: [masters calm]

  - name: a first reader that takes over a key
    rule: A node gives a name to one value, and foreign keys exclude us
    harm: two holders
    file: scripts/acquire.lua
    edits:
    - old: "'EXISTS', KEYS[1], KEYS[2]"
      new: "'EXISTS', KEYS[2]"
    tests: [TestTheFirstReaderTakesNoKeyFromAnother, TestTheShortWaysDoWhatTheLongOnesDo]
    chaos: [masters calm]

  - name: a last reader that frees another's key
    rule: A release removes only its own value
    harm: two holders
    file: scripts/yield.lua
    edits:
    - old: "string.sub(current, 1, 10) ~= 'rl1-group:'"
      new: 'false'
    tests: [TestTheLastReaderFreesOnlyItsOwnGroup]
    chaos: [masters delete-keys]

  - name: a last reader that frees another's hold
    rule: A release removes only its own value
    harm: two holders
    file: scripts/yield.lua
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
    - old: 'local current = common.read(lock.key)'
      new: "redis.call('SET', lock.key, value, 'NX', 'PX', ttl); local current = common.read(lock.key)"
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

  - name: a group's renewal that extends nothing
    rule: A renewal never creates a key, and never shortens one
    harm: two holders
    file: scripts/renew.lua
    edits:
    - old: 'hold.keep_in_group(lock, value, ttl)'
      new: ''
    tests: [TestARenewalNeitherCreatesNorShortensAKey]

  - name: a heal that takes another's hold
    rule: Healing never takes another's hold or minimum hold
    harm: two holders
    file: scripts/store.lua
    edits:
    - old: 'current == hold.GROUP .. group and not permit.slot_is_taken(lock, value)'
      new: 'true'
    tests: [TestHealingTakesNothingFromOthers]
    quick: true
    chaos: [masters heal-over-vote]

  - name: a heal that takes another's minimum hold
    rule: Healing never takes another's hold or minimum hold
    harm: over the limit
    file: scripts/store.lua
    edits:
    - old: 'line.min_hold_left((line.read_turn(current))) == 0'
      new: 'true'
    tests: [TestHealingTakesNothingFromOthers]

  - name: release without comparing the value
    rule: A release removes only its own value
    harm: two holders
    file: scripts/release.lua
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
    file: scripts/swap.lua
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

  - name: a group that ignores its new shard's clock
    rule: A group's expiries allow for the clock that it came from
    harm: two holders
    file: scripts/hold.lua
    edits:
    - old: 'gap > 5 and gap or 0'
      new: '0'
    tests: [TestEachScriptAllowsForTheClockThatAGroupCameFrom]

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
    - old: "redis.call('ZREMRANGEBYSCORE', lock.holders, 0, 0)"
      new: ''
    tests: [TestTheSlotMapAlwaysAgreesWithAScanOfTheHolders]

- topic: Rate limits
  bugs:
  - name: a stretch that overlaps the last
    rule: A node gives each stretch of its time to one client
    harm: over the limit
    file: redlock/pace/stretch.lua
    edits:
    - old: 'mark, gaps = table.remove(free).from, free'
      new: ''
    tests: [TestClientsThatReachDifferentMajoritiesKeepOneLimit]
    chaos: [masters partition]

  - name: a node that forgot a limit gives its burst again
    rule: A fast limit counts no slot from before the end of a server's grace
    harm: over the limit
    file: redlock/pace/memory.go
    edits:
    - old: 'v.floor = v.clock - age.Microseconds()'
      new: ''
    tests: [TestAFastLimitResumesAtItsSteadyRateAfterARestart]

  - name: a limit's oldest node is outvoted
    rule: A slow limit's use counts if any node has it
    harm: over the limit
    file: redlock/pace/memory.go
    edits:
    - old: 'v.final > backers[0].granted[0].from'
      new: 'v.final > 1<<62'
    tests: [TestTwoEmptyNodesDoNotOutvoteTheOneThatRemembersAQuota]

  - name: a limit's key that the last writer expires
    rule: A limit's key lasts for the callers of any limit
    harm: over the limit
    file: redlock/pace/stretch.lua
    edits:
    - old: "redis.call('PTTL', KEYS[index]))"
      new: '1)'
    tests: [TestALowerBurstInARollOutKeepsWithinTheLooserLimit]

  - name: a booking that is kept
    rule: What a client will not use is given back
    harm: delay
    file: redlock/pace/granted.go
    edits:
    - old: 's.giveBack(s.lastUsed)'
      new: ''
    tests: [TestABookingThatIsGivenUpGoesToTheNextCaller, TestChargedSchedules]

  - name: a slot that never lapses
    rule: A rate limit's slot is used within the burst's span of its time, or is lost
    harm: over the limit
    file: redlock/pace/granted.go
    edits:
    - old: 'late > 0'
      new: 'false'
    tests: [TestASlotIsUsedOnceAndOnlyWithinItsSpan]

  - name: a slot used before its time
    rule: A rate limit's slot is used within the burst's span of its time, or is lost
    harm: over the limit
    file: redlock/pace/granted.go
    edits:
    - old: 's.due.Add(g.limit.times(cost-1)).After(now)'
      new: 'false'
    tests: [TestASlotIsUsedOnceAndOnlyWithinItsSpan]

  - name: a failed claim left on the nodes
    rule: A stretch that no majority accepted is given back
    harm: delay
    file: redlock/pace/claim.go
    edits:
    - old: 'call.action = keep'
      new: 'call.action, call.keepUpTo = keep, endless'
    tests: [TestChargedSchedules]

- topic: Records
  bugs:
  - name: a record that is not put back
    rule: A record's writer puts it back on each new reign
    harm: over the limit
    file: internal/record/keeper.go
    edits:
    - old: 'return !k.isOwed(present, r) })'
      new: 'return true })'
    tests: [TestRecordSchedules, TestAClientThatStillRunsPutsItsRecordsBack]

  - name: a writer that does not look for restarts
    rule: A client that remembers records polls the servers
    harm: over the limit
    file: internal/record/keeper.go
    edits:
    - old: 'k.nodes.Poll() //'
      new: '//'
    tests: [TestAClientThatStillRunsPutsItsRecordsBack]

  - name: a cancellation that is not announced
    rule: A record's writer learns that it was overruled
    harm: delay
    file: internal/record/record.go
    edits:
    - old: 'k.announce(ctx, r)'
      new: ''
    tests: [TestAWriterDoesNotPutBackWhatAnOperatorOverruled]

  - name: a writer that remembers its own version
    rule: A writer remembers the higher version that its write met
    harm: delay
    file: internal/record/record.go
    edits:
    - old: 'k.KeepWritten(ctx, r.highest(answers, k.nodes.Now()), answers)'
      new: 'k.KeepWritten(ctx, r, answers)'
    tests: [TestAWriterDoesNotPutBackWhatAnOperatorOverruled]

  - name: a cancellation whose copy opens nothing
    rule: A copy of a cancellation ends the minimum hold's reservation
    harm: delay
    file: scripts/min_hold.lua
    edits:
    - old: '(stood or action'
      new: '(action'
    tests: [TestAWriterDoesNotPutBackWhatAnOperatorOverruled]

  - name: a reader that copies nothing
    rule: A reader copies a record to the nodes that lack it
    harm: over the limit
    file: internal/record/record.go
    edits:
    - old: 'k.send(i, r, func(bool) {})'
      new: ''
    tests: [TestReadersCopyARecordWhoseWriterHasGone]

  - name: a record that waits for no replica
    rule: A record reaches the replicas before the call returns
    harm: over the limit
    file: internal/record/record.go
    edits:
    - old: 'written.Process(i).InStep > 0'
      new: 'false'
    tests: [TestARecordIsOnTheReplicaWhenTheCallReturns]

  - name: a handle that is not on record
    rule: A spent handle is a record
    harm: revived hold
    file: internal/wait/resume.go
    edits:
    - old: 'c.leases.RecordSpent(ctx, handle, w.last)'
      new: ''
    tests: [TestAHandleStaysSpentThoughTheReplicaMissedItsUse]

- topic: Parts
  bugs:
  - name: members that share whatever their number of parts
    rule: Members that disagree on the number of parts exclude each other
    harm: two holders
    file: redlock/partition/group.go
    edits:
    - old: 'format.Kind(leastPermits + g.n)'
      new: 'format.Kind(leastPermits + 2)'
    tests: [TestAMemberWithAnotherNumberOfPartsIsRefused]

  - name: a member that leaves before its work returns
    rule: A member keeps a permit until its work has returned
    harm: two holders
    file: redlock/partition/member.go
    edits:
    - old: 'permit = leaving'
      new: 'm.release(leaving)'
    tests: [TestAMemberWithAnotherNumberOfPartsIsRefused]

  - name: a surplus that is kept
    rule: A member gives up the parts beyond its share
    harm: delay
    file: redlock/partition/shares.go
    edits:
    - old: 'k.giveUp()'
      new: '_ = k'
    tests: [TestSharesStayEvenAndFewPartsMove, TestPartitionSchedules]

- topic: In service
  bugs:
  - name: evictions counted only under a policy that evicts
    rule: After a batch, the server must show that its reign went on
    harm: two holders
    file: internal/transport/receipt.go
    edits:
    - old: 'acks > 0 || before.Evicted != ""'
      new: 'acks > 0 || before.Evicts'
    tests: [TestAnEvictionIsSeenThoughThePolicyIsPutBack, TestOneHolderOnAServerThatEvicts]

  - name: a change of policy that goes unseen on a server with no count of evictions
    rule: After a batch, the server must show that its reign went on
    harm: two holders
    file: internal/transport/receipt.go
    edits:
    - old: 'before.Evicted == "" && before.showsPolicy'
      new: 'false'
    tests: [TestAServerWithNoCountOfEvictionsLosesItsVoteOnceItCanEvict]

  - name: a record that is missing, by a count of evictions from before
    rule: After a batch, the server must show that its reign went on
    harm: over the limit
    file: internal/node/exchange.go
    edits:
    - old: 'Dated: e.Kind == Lookup'
      new: 'Dated: false'
    tests: [TestARecordThatIsEvictedDuringItsLookupIsNotTakenForMissing]

  - name: a lock that is handed out though it was lost while its record was written
    rule: Work starts only under a lock that is still held
    harm: two holders
    file: internal/wait/wait.go
    edits:
    - old: 'if loss == nil {'
      new: 'if true {'
    tests: [TestALockThatIsLostWhileItsRecordIsWrittenIsNotHandedOut]

  - name: a resumed lock that is handed out though it was lost meanwhile
    rule: Work starts only under a lock that is still held
    harm: two holders
    file: internal/wait/resume.go
    edits:
    - old: 'w.lease.ReleaseIfLost(ctx)'
      new: 'nil'
    tests: [TestALockThatIsLostWhileItsRecordIsWrittenIsNotHandedOut]

  - name: a job that starts though its lock was lost while the start was stored
    rule: Work starts only under a lock that is still held
    harm: two holders
    file: redlock/job/run.go
    edits:
    - old: 'ctx.Err()); end != nil'
      new: 'ctx.Err()); false'
    tests: [TestARunDoesNotStartIfItsLockIsLostWhileTheStartIsStored]

  - name: a swap that is dropped when its lock is released
    rule: A release leaves no key behind
    harm: delay
    file: internal/node/request.go
    edits:
    - old: ' && !r.swaps()'
      new: ''
    tests: [TestAQuickReleaseLeavesNoHandedOverValueOnASlowNode]

  - name: a silent connection that holds up the others
    rule: A batch that was given up takes no room
    harm: delay
    file: internal/node/lane.go
    edits:
    - old: 'lanes + s.abandoned'
      new: 'lanes'
    tests: [TestASilentConnectionDoesNotHoldUpTheLaneThatWorks]

  - name: more lanes for a link that is slow from load
    rule: Load does not make a link far
    harm: delay
    file: internal/node/roundtrip.go
    edits:
    - old: ' && m.usual <= loadedAbove*roundTrip'
      new: ''
    tests: [TestALinkWhoseBatchesTakeManyRoundTripsHasOneLaneUntilThatPasses]

  - name: calls of two scripts merged into one
    rule: Only calls of one script are merged
    harm: wrong answer
    file: internal/transport/merge.go
    edits:
    - old: 'batch[others[0]].Args[1] != c.Args[1]'
      new: 'false'
    tests: [TestOnlyCallsOfOneScriptAreMerged]

  - name: a refused dial that takes a server down
    rule: A server that refuses one more connection still serves the others
    harm: wrong answer
    file: internal/node/exchange.go
    edits:
    - old: 'if !unsent ||'
      new: 'if unsent || !unsent ||'
    tests: [TestAServerAtItsLimitOfClientsServesTheConnectionThatItHas]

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
    - old: 'for attempt, steady := 1, 0; w.lease == nil'
      new: 'for attempt, steady := 1, 0; false'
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
    - old: ", 'PX', common.int((number - common.now_us()) / 1000 + MARK_LIFE)"
      new: ''
    tests: [TestSideKeysOfAnyNameStartWithItsKeyAndExpire]
    chaos: [masters calm]

  - name: calls merged behind a proxy
    rule: Calls are merged only on a server that takes any keys together
    harm: lost lock
    file: internal/transport/endpoint.go
    edits:
    - old: 'to.Standalone'
      new: '!to.Cluster'
    tests: [TestLocksAreKeptBehindAProxyThatPicksAServerByTheFirstKey]

  - name: calls merged after a refusal
    rule: Calls are merged only on a server that takes any keys together
    harm: lost lock
    file: internal/transport/conn.go
    edits:
    - old: 'Store(true)'
      new: 'Store(false)'
    tests: [TestMergingEndsWhenANodeRefusesKeysOfSeveralSlots]
