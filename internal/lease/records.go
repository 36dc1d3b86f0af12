package lease

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/goredlock/go-redlock/internal/errs"
	"github.com/goredlock/go-redlock/internal/format"
	"github.com/goredlock/go-redlock/internal/node"
	"github.com/goredlock/go-redlock/internal/pause"
	"github.com/goredlock/go-redlock/internal/record"
	"github.com/goredlock/go-redlock/internal/round"
	"github.com/goredlock/go-redlock/scripts"
)

// A grace protects what a server forgot for one horizon. A minimum hold or a handle that
// matters for longer is on record.

const (
	minHolds record.Kind = "minimum holds"
	handles  record.Kind = "handles"

	// spentLife is how long a handle's record outlasts its hold, as in swap.lua.
	spentLife = time.Minute
	// sitOut is the longest rest of another's minimum hold for which a winner keeps the lock and waits.
	// A record and a reservation are written one after the other, and do not end at one instant.
	sitOut = 100 * time.Millisecond
)

// minHoldRecord returns that of a lock's key. action is asked each time that it is sent.
func minHoldRecord(key string, action func() scripts.KeyAction) record.Record {
	return record.Record{Kind: minHolds, Key: key, Merge: func(r record.Record, life time.Duration) scripts.Call {
		return scripts.MinHold{Merge: scripts.Merge{Key: key, Version: r.Version, Note: r.Note, Life: life}, Action: action()}
	}}
}

// keyAction leaves the lock's key to the lease's own reclaim, for as long as that is held.
func (l *Lease) keyAction() scripts.KeyAction {
	if l.Err() == nil {
		return scripts.LeaveKey
	}
	return scripts.ReserveKey
}

func leaveKey() scripts.KeyAction { return scripts.LeaveKey }

// needsRecord leaves half of the horizon as a margin, as a minimum hold is counted from the start of the work.
func (c *Client) needsRecord(t *Terms) bool {
	return t.MinHold > 0 && !t.BestEffort && t.MinHold > c.Need(t).Horizon/2
}

// SpreadMinHolds is for a caller that is about to ask for a lock. It copies the record of a minimum hold
// to the nodes that lack it, which a caller that is refused would never get to do.
func (c *Client) SpreadMinHolds(ctx context.Context, t *Terms) {
	if c.needsRecord(t) && c.Nodes.Len() > 1 {
		for _, name := range t.Names {
			_, _, _ = c.Records.Find(ctx, minHoldRecord(c.Prefix+name, leaveKey), bestEffort) // an outage is the attempt's to report
		}
	}
}

// RecordMinHold puts a new lease's minimum hold on record, if it is long enough to need that. It may
// find there an earlier holder's that still lasts, and which the lock's key has forgotten. The lease is
// then given up, and the error matches ErrTaken. A resumed lease goes on with the hold that it finds.
func (l *Lease) RecordMinHold(ctx context.Context, resumed bool) error {
	if !l.client.needsRecord(&l.terms) {
		return nil
	}
	records, running := make([]record.Record, len(l.parts)), make([]time.Duration, len(l.parts))
	for i := range l.parts {
		found, _, err := l.client.Records.Find(ctx, minHoldRecord(l.parts[i].key, l.keyAction), *l.need)
		if err != nil && !resumed {
			l.giveUp(running)
			return err
		}
		if found.Stands() && !resumed {
			running[i] = max(found.Expires.Sub(l.now()), 0)
		}
		records[i] = found
		// Versions follow the nodes' clock. If they began again once a record had expired, an old
		// cancellation that some node or client still has would outrank this hold.
		records[i].Version, records[i].Note = max(found.Version+1, l.client.Nodes.Clock(l.parts[i].key)/1000)|1, l.value
		records[i].Overrules = found.Version > 0 && !found.Stands()
	}
	if longest := slices.Max(running); longest > sitOut || (longest > 0 && !pause.For(ctx, nil, longest)) {
		l.giveUp(running)
		return errs.WithContext(ctx, fmt.Errorf("%w: a minimum hold lasts for another %v", errs.ErrTaken, longest.Round(time.Millisecond)))
	}
	l.mu.Lock()
	l.limits.records = records
	l.begin(l.now())
	l.mu.Unlock()
	l.keepMinHold(ctx)
	l.StartWork()
	return nil
}

// ReleaseIfLost is the last step for a lease that has waited for its records, which can take longer
// than its validity. Nobody must be handed a lock that is lost already, so it returns the loss.
func (l *Lease) ReleaseIfLost(ctx context.Context) error {
	loss := l.Err()
	if !errors.Is(loss, errs.ErrLost) {
		return nil
	}
	_ = l.Release(ctx) // returns the same loss
	return loss
}

// giveUp ends a lease that nobody has been handed, and keeps each name closed for a time.
func (l *Lease) giveUp(closedFor []time.Duration) {
	l.mu.Lock()
	l.become(released, context.Canceled)
	l.limits.began = time.Time{} // or a reclaim that comes late would begin a minimum hold
	l.mu.Unlock()
	r := l.newRound(node.Leave)
	for i := range r.Parts {
		p := &r.Parts[i]
		p.Deadline = l.client.ReleaseDeadline(&l.terms, r.Sent)
		p.Call = scripts.Yield{Claim: scripts.Claim{Key: p.Key, Value: l.value}, Place: scripts.Place{ID: l.place}, MinHoldLeft: closedFor[i]}
	}
	r.Start(round.Rules{Judge: round.Held{}})
	l.client.held.Remove(l)
}

// keepMinHold cannot fail: the lock's key has the minimum hold too, and a record is put back
// where it could not be written.
func (l *Lease) keepMinHold(ctx context.Context) {
	l.mu.Lock()
	now := l.now()
	records, ends := l.limits.records, now.Add(l.minHoldLeft(now))
	l.mu.Unlock()
	for _, r := range records {
		r.Expires = ends
		_ = l.client.Records.Keep(ctx, r)
	}
}

// CancelMinHold ends the minimum hold that began with a value, and leaves alone one that is on record
// for another. unrecorded also ends one that is on no record, of which nothing tells whose it is.
func (c *Client) CancelMinHold(ctx context.Context, name, value string, unrecorded bool) error {
	// A grace is no reason to refuse an operator. An outage shows in the calls that follow.
	r, _, _ := c.Records.Find(ctx, minHoldRecord(c.Prefix+name, leaveKey), bestEffort)
	var err error
	switch {
	case r.Stands() && r.Note == value:
		r.Version, r.Overrules = r.Withdrawn(), true
		err = c.Records.Keep(ctx, r)
	case r.Stands() || !unrecorded:
		return nil
	}
	_, opened := round.Ask(ctx, c.Nodes, r.Key, scripts.MinHold{Merge: scripts.Merge{Key: r.Key}, Action: scripts.OpenKey}, round.Everyone{})
	return cmp.Or(err, opened)
}

// spentRecords returns those of a handle, or none if its hold expires within any grace.
func (c *Client) spentRecords(handle format.Handle) (records []record.Record) {
	life := handle.TTL + handle.MinHoldLeft
	if life <= c.Nodes.Need.Horizon || c.Nodes.Need.Horizon == 0 {
		return nil
	}
	for _, name := range handle.Names {
		r := record.InKey(handles, scripts.SpentKey(c.Prefix+name, handle.Value))
		r.Version, r.Expires = 1, c.Nodes.Now().Add(life+spentLife)
		records = append(records, r)
	}
	return records
}

// IsSpent reports whether any node knows that a handle has been used. It leaves an outage or a grace
// to the attempt, in which each node looks at its own record. Unlike other readers it copies
// nothing: the mark may be of an attempt that is under way, and a node that got it first would keep the old hold.
func (c *Client) IsSpent(ctx context.Context, handle format.Handle) bool {
	return slices.ContainsFunc(c.spentRecords(handle), func(r record.Record) bool {
		found, _, _ := c.Records.Peek(ctx, r)
		return found.Version != 0
	})
}

// RecordSpent is called once a handle has been resumed. The attempt writes the record itself, and
// a second write could overtake it on a slow node.
func (c *Client) RecordSpent(ctx context.Context, handle format.Handle, attempt *round.Round) {
	for _, r := range c.spentRecords(handle) {
		for i := range attempt.Parts {
			if p := &attempt.Parts[i]; r.Key == scripts.SpentKey(p.Key, handle.Value) {
				c.Records.KeepWritten(ctx, r, p)
			}
		}
	}
}
