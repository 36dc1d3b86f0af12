package pacer

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/goredlock/go-redlock/internal/errs"
	"github.com/goredlock/go-redlock/internal/lease"
	"github.com/goredlock/go-redlock/internal/pause"
	"github.com/goredlock/go-redlock/internal/reign"
	"github.com/goredlock/go-redlock/scripts"
)

// Client paces the callers of one process. It has a queue for each limit that is in use.
type Client struct {
	leases     *lease.Client
	bestEffort bool
	// lead is how long a claim is expected to take, in nanoseconds.
	lead atomic.Int64

	mu     sync.Mutex
	queues map[queueID]*queue
}

type queueID struct {
	name  string
	limit Limit
}

// NewClient starts no goroutine.
func NewClient(leases *lease.Client, bestEffort bool) *Client {
	return &Client{leases: leases, bestEffort: bestEffort, queues: make(map[queueID]*queue)}
}

// Admit returns nil once the caller has a slot. A caller that does not wait is refused with
// ErrLimited, and told when the next slot is due.
func (c *Client) Admit(ctx context.Context, name string, limit Limit, waits bool) (retryAfter time.Duration, err error) {
	v := c.await(ctx, queueID{name, limit}, waits)
	if v.err == nil && time.Until(v.due) > 0 && !pause.For(ctx, c.leases.Stopping(), time.Until(v.due)) {
		v.err = c.interruption(ctx, errs.ErrLimited)
	}
	if v.err != nil {
		return v.retryAfter, fmt.Errorf("redlock: %q not admitted: %w", name, v.err)
	}
	return 0, nil
}

func (c *Client) await(ctx context.Context, id queueID, waits bool) verdict {
	if err := c.interruption(ctx, nil); err != nil {
		return verdict{err: err}
	}
	q := c.lockQueue(id)
	caller, v := q.arriveAndUnlock(ctx, waits)
	if caller == nil {
		return v
	}
	select {
	case v := <-caller.verdict:
		return v
	case <-ctx.Done():
	case <-c.leases.Stopping():
	}
	if reason := q.leave(caller); reason != nil {
		return verdict{err: c.interruption(ctx, reason)}
	}
	return <-caller.verdict
}

// interruption returns why a call may not go on, or nil. reason is why it has no slot yet, if any.
func (c *Client) interruption(ctx context.Context, reason error) error {
	select {
	case <-c.leases.Stopping():
		return errs.ErrClosed
	default:
	}
	if ctx.Err() == nil || reason == nil {
		return ctx.Err()
	}
	return errs.WithContext(ctx, reason)
}

// lockQueue returns a limit's queue with its mutex held.
func (c *Client) lockQueue(id queueID) *queue {
	for {
		c.mu.Lock()
		q := c.queues[id]
		if q == nil {
			q = &queue{client: c, id: id, key: c.leases.Prefix + id.name + ".pace" + scripts.ReservedSuffix, stock: stock{limit: id.limit}}
			q.need = c.need(id.limit)
			c.queues[id] = q
		}
		c.mu.Unlock()
		q.mu.Lock()
		if !q.dropped {
			return q
		}
		q.mu.Unlock()
	}
}

// need shortens the grace for a limit that forgets its own use sooner. An old primary can grant
// for as long as the authority's answer is fresh.
func (c *Client) need(limit Limit) reign.Need {
	if c.bestEffort {
		return reign.Need{}
	}
	rules := c.leases.Rules
	return rules.Need(min(limit.memory()+reign.Fresh(rules.Horizon), rules.Horizon))
}

// drop needs q.mu.
func (c *Client) drop(q *queue) {
	q.dropped = true
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.queues, q.id)
	if len(c.queues) == 0 {
		c.queues = make(map[queueID]*queue) // a map never shrinks
	}
}

// observe follows the length of rounds: down at once, and up by steps, as one slow round says
// little of the next.
func (c *Client) observe(took time.Duration) {
	c.lead.Store(int64(min(took, 2*time.Duration(c.lead.Load())+time.Millisecond)))
}
