package lease

import (
	"github.com/goredlock/go-redlock/internal/errs"
	"github.com/goredlock/go-redlock/internal/format"
	"github.com/goredlock/go-redlock/internal/node"
	"github.com/goredlock/go-redlock/internal/round"
	"github.com/goredlock/go-redlock/scripts"
)

// Detach ends the lease but leaves its keys, for Resume to take over.
func (l *Lease) Detach() (string, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := l.now()
	if cause := l.check(now); cause != nil {
		return "", l.NotHeld(cause)
	}
	l.become(detached, errs.ErrDetached)
	l.client.held.Remove(l)
	return format.Handle{Names: l.terms.Names, Value: l.value, Kind: l.terms.Kind, TTL: l.terms.TTL, MinHoldLeft: l.minHoldLeft(now)}.String(), nil
}

// Resume starts an attempt like any other, except that a node says yes only in exchange
// for the old value. Call UndoResume if it fails.
func (c *Client) Resume(terms Terms, label, old string) Attempt {
	value, _ := format.ParseValue(old)
	a := c.newAttempt(&Request{Terms: terms, Label: label, Slot: value.Slot})
	for i := range a.Round.Parts {
		p := &a.Round.Parts[i]
		p.Call = scripts.Swap{Hold: a.lease.hold(p.Key, c.keyLife(&terms)), Old: old}
	}
	return a.start(false)
}

// UndoResume is Undo for a Resume, which may have replaced a hold that is owed its minimum.
func (a Attempt) UndoResume() *round.Round {
	l := a.lease
	for i := range a.Round.Parts {
		a.Round.Parts[i].Withdraw()
	}
	l.dropUnsent()
	return l.free(node.Undo, l.value, l.client.withDrift(l.terms.MinHold), nil)
}
