package lease

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/goredlock/go-redlock/internal/format"
	"github.com/goredlock/go-redlock/internal/node"
	"github.com/goredlock/go-redlock/internal/reign"
	"github.com/goredlock/go-redlock/scripts"
)

// A backer that has forgotten our value has granted nothing since, as its grace outlasts our
// reliance on it. So a renewal may put the value back there. That is a reclaim.

var (
	errRemnant = errors.New("it forgot the lock, and a key that is in the way is being removed")
	errLeaving = errors.New("yes, but its old primary may still grant the name, and has yet to agree to keep our key")
	errTooLate = errors.New("yes, but it has failed over, and an old primary may grant the name before this one could")
)

// nodeKey is one key on one node.
type nodeKey struct {
	node int
	key  string
}

// Reclaim implements [node.Reclaimer].
func (v *votes) Reclaim(key string, from int, to *node.Process) scripts.Call {
	l := v.lease
	l.mu.Lock()
	defer l.mu.Unlock()
	part, _ := slices.BinarySearch(l.terms.Names, key[len(l.client.Prefix):])
	voter, now := &l.parts[part].voters[from], l.now()
	if !l.state.isHeld() || !l.mayHaveForgotten(voter, to, now) {
		return nil
	}
	call := scripts.Reclaim{Hold: l.hold(key, v.life+l.minHoldLeft(now))}
	if l.terms.Kind == format.Exclusive { // in a group, the others' tokens rise past ours
		call.Token = l.token.Load()
	}
	if remnant, found := l.remnants[nodeKey{from, key}]; found && to.Clock != 0 {
		// Once we no longer rely on the node, that value may be an attempt's that goes on to win.
		call.Remnant, call.ReplaceUntil = remnant, to.Clock+(l.until.Sub(to.Seen)+voter.past).Microseconds()
	}
	return call
}

// afterReclaim is called when a value has been put back on a node.
func (l *Lease) afterReclaim(from int) {
	c := l.client
	l.mu.Lock()
	state, minHoldLeft := l.state, l.minHoldLeft(l.now())
	l.mu.Unlock()
	if state == released { // renewals keep no order, so the release may have been there first
		l.free(node.Release, l.value, minHoldLeft, nil)
	} else if state.isHeld() {
		name := c.Nodes.Nodes[from].Name()
		c.Log.Warn("redlock: lock reclaimed", "names", l.terms.Names, "node", name)
		if c.Reclaimed != nil {
			c.hooks.Add(func() { c.Reclaimed(l.terms.Names, name) })
		}
	}
}

// watchServers has the leases reclaim as soon as a server begins another reign. Safety does not
// need that, but an old primary can be reached for only so long, and older versions' graces are shorter.
func (c *Client) watchServers(ctx context.Context) {
	for {
		select {
		case <-c.Nodes.News():
			c.forEachLease((*Lease).reclaimSoon)
			c.Records.CheckServers()
		case <-c.held.Polls:
			c.Nodes.Poll()
		case <-ctx.Done():
			return
		}
	}
}

// The methods below need l.mu.

// mayHaveForgotten reports whether a backer is in the grace of a reign that may have begun after
// its yes. An eviction is noticed only after a batch, so it may have come after a yes that shows it.
func (l *Lease) mayHaveForgotten(v *voter, p *node.Process, now time.Time) bool {
	return p != nil && !p.Replica && l.isBacker(v, now) && l.need.InGrace(&p.Reign, now) &&
		(!v.from.SameReign(p) || (p.Evicted != "" && p.Evicted != "0"))
}

// reclaimSoon leaves an eviction to the next renewal, or a cache that keeps evicting would get no rest.
func (l *Lease) reclaimSoon() {
	now := l.now()
	for i := range l.parts {
		p := &l.parts[i]
		for j, n := range l.client.Nodes.Nodes {
			v, to := &p.voters[j], n.For(p.key).Process()
			if l.mayHaveForgotten(v, to, now) && (to.Process != v.from.Process || to.Promotion != v.from.Promotion) {
				l.reclaimDue = true
				l.arm(now)
				return
			}
		}
	}
}

// rememberRemnant reports whether a reclaim was refused for a remnant, which the next one is to replace.
// While we rely on a node and are valid, no other value there can be a holder's. It is an earlier
// holder's whose release a promoted server missed, or that of an attempt just after an eviction.
func (l *Lease) rememberRemnant(p *part, from int, answer *node.Answer) bool {
	now, to, text := l.now(), answer.Process, scripts.ReadReclaim(answer.Reply).Remnant
	if text == "" || l.check(now) != nil || !l.mayHaveForgotten(&p.voters[from], to, now) || to.Clock == 0 {
		return false
	}
	// After a restart it is more likely a holder that keeps no grace, such as one of an older version.
	// A reservation is nobody's hold: an earlier holder has put its minimum hold back.
	restarted := to.Process != p.voters[from].from.Process && to.Promotion == "" && !to.HidesPromotion
	if restarted && !strings.HasPrefix(text, format.Reserved) {
		return false
	}
	if l.remnants == nil {
		l.remnants = make(map[nodeKey]string)
	}
	l.remnants[nodeKey{from, p.key}] = text
	return true
}

// move returns why a backer's yes does not count while it is in its grace, or nil. If it has a
// new primary, our key on the old one must last for as long as that can grant.
func (l *Lease) move(p *part, from int, to *node.Process, now time.Time) error {
	voter, drift := &p.voters[from], l.client.Rules.Drift
	reliance, until := l.reliance(l.terms.TTL), l.until.Add(voter.past)
	backing := reign.Backing{From: &voter.from.Reign, Sent: until.Add(drift.Of(reliance) - reliance), Until: until}
	move, grantsUntil := l.need.Move(backing, &to.Reign, now)
	switch {
	case move == reign.Unsafe:
		return errTooLate
	case move == reign.Safe, voter.standing == cleared:
		return nil
	case voter.standing == backer:
		voter.see(recallSent)
		former, life := voter.from, l.client.withDrift(max(grantsUntil.Sub(now), 0))+time.Millisecond
		l.client.Nodes.Nodes[from].Recall(former, l.hold(p.key, life), func(kept bool) {
			l.mu.Lock()
			defer l.mu.Unlock()
			if kept && voter.from == former {
				voter.see(recallKept)
			} else {
				voter.see(recallFailed)
			}
		})
	}
	return errLeaving
}
