// Package wait decides when to ask for a lock. A client's goroutines queue for each name,
// and the first of them stands in a line that the nodes keep for all clients.
//
// Nothing here can make a holder. Every lock comes from an attempt of package lease, so
// a fault in this package can cost time or fairness, but never safety.
package wait

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/goredlock/go-redlock/internal/errs"
	"github.com/goredlock/go-redlock/internal/lease"
	"github.com/goredlock/go-redlock/internal/pause"
	"github.com/goredlock/go-redlock/internal/pubsub"
)

// maxAsking bounds the names that a client is asking for at one moment. Further callers
// wait before their attempt starts, where that costs them no validity and the nodes nothing.
const maxAsking = 8192

// Request is a checked description of the lock that a caller wants.
type Request struct {
	lease.Terms
	Label string
	// MaxWait is zero for a caller that does not wait, and negative for no limit.
	MaxWait    time.Duration
	MaxWaiters int
}

// Client serves all the callers of one lock client.
type Client struct {
	leases    *lease.Client
	id        string        // sets this client's places apart
	places    atomic.Uint64 // made so far
	asking    *semaphore.Weighted
	queues    queues
	contended contended
	hub       *pubsub.Hub
	poller    poller

	mu      sync.Mutex
	drained bool
	calls   sync.WaitGroup
}

// NewClient returns a client that gets its locks from leases, and its wake-ups from hub.
func NewClient(leases *lease.Client, hub *pubsub.Hub) *Client {
	return &Client{
		leases: leases, id: rand.Text()[:16], asking: semaphore.NewWeighted(maxAsking),
		queues: queues{nodes: leases.Nodes, byKey: make(map[queueKey]*queue)}, hub: hub,
		poller: poller{nodes: leases.Nodes, pages: make(map[pageKind][]*page)},
	}
}

// Acquire takes a lock. ctx bounds only the wait.
func (c *Client) Acquire(ctx context.Context, request Request) (*lease.Lease, error) {
	if !c.enter() {
		return nil, errs.About(errs.ErrNotAcquired, request.Names, errs.ErrClosed)
	}
	defer c.calls.Done()
	c.leases.SpreadMinHolds(ctx, &request.Terms)
	for {
		w, start := newWaiter(c, request), time.Now()
		if request.MaxWait == 0 {
			w.settle(ctx)
		} else {
			w.wait(ctx)
		}
		if w.lease == nil {
			return w.outcome(ctx, errs.ErrTaken)
		}
		err := w.lease.RecordMinHold(ctx, false)
		if err == nil {
			loss := w.lease.ReleaseIfLost(ctx)
			if loss == nil {
				return w.lease, nil
			}
			err = cmp.Or(w.interrupted(ctx), fmt.Errorf("%w: %s", errTooLate, loss.Error())) // no ErrLost, as nobody had the lock
		}
		if request.MaxWait > 0 {
			request.MaxWait = max(request.MaxWait-time.Since(start)-heartbeat, 0)
		}
		if request.MaxWait == 0 || !pause.For(ctx, c.leases.Stopping(), heartbeat) {
			return nil, errs.About(errs.ErrNotAcquired, request.Names, errs.WithContext(ctx, err))
		}
	}
}

func (c *Client) enter() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.drained {
		c.calls.Add(1)
	}
	return !c.drained
}

// Drain waits for the calls that are under way, once the leases have been stopped. They
// queue their clean-ups on the way out.
func (c *Client) Drain() {
	c.mu.Lock()
	c.drained = true
	c.mu.Unlock()
	c.calls.Wait()
}
