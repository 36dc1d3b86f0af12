// Package engine is the lock protocol. A bid acquires a Lease in rounds over all
// nodes; the Lease renews itself, signals its loss and is released.
package engine

import (
	"context"
	"crypto/rand"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/goredlock/go-redlock/clock"
	"github.com/goredlock/go-redlock/internal/engine/node"
	"github.com/goredlock/go-redlock/quorum"
)

const (
	// closeWithin leaves a margin to the second that Close promises.
	closeWithin = 800 * time.Millisecond
	// suspendCheck is how soon holders learn that the host was suspended.
	suspendCheck = 100 * time.Millisecond
)

// Config is what all locks of one client share.
type Config struct {
	// Prefix and a name make a key.
	Prefix string
	Drift  clock.Drift
	// LongestTTL is the longest TTL that anyone uses on these names, if known.
	LongestTTL time.Duration
	// RestartOff and RestartStrict select the form of the restart rule.
	RestartOff, RestartStrict bool
	Log                       *slog.Logger
	Now                       clock.Source
	// Renewed, if set, is told how each renewal went.
	Renewed func(names []string, err error)
}

// Engine is the state of one client.
type Engine struct {
	Config
	set       *node.Set
	id        string        // sets this client's waiters apart
	places    atomic.Uint64 // made so far
	gates     gates
	crowded   crowded
	renewals  funnel
	lastToken atomic.Int64

	stopping chan struct{}  // closed when no more locks are given out
	bids     sync.WaitGroup // calls of Acquire
	held     sync.WaitGroup // members of leases
	closing  sync.Once

	mu       sync.Mutex
	stopped  bool
	leases   map[*Lease]struct{}
	watch    *time.Timer // runs checkSuspension while there are leases
	watchDue time.Time   // zero while it does not
}

// New returns an engine that owns set.
func New(set *node.Set, config Config) *Engine {
	return &Engine{
		Config: config, set: set, id: rand.Text()[:16], gates: gates{byKey: make(map[gateKey]*gate)},
		stopping: make(chan struct{}), leases: make(map[*Lease]struct{}),
	}
}

// restartRule returns the rule for a lock whose keys last for lifetime.
func (e *Engine) restartRule(lifetime time.Duration) quorum.RestartRule {
	if e.RestartOff {
		return quorum.RestartRule{}
	}
	// The second is for INFO, which rounds.
	return quorum.RestartRule{YoungFor: e.withDrift(max(lifetime, e.LongestTTL)) + time.Second, Strict: e.RestartStrict}
}

// longestRound bounds a round for a new lock where TTLs differ: see Lease.confirmed.
func (e *Engine) longestRound() time.Duration { return e.set.IOTimeout() }

// withDrift returns how long a node must count for d to be sure to have passed.
func (e *Engine) withDrift(d time.Duration) time.Duration {
	if d == 0 {
		return 0
	}
	return d + e.Drift.Of(d)
}

// enter counts a bid, unless the engine has stopped.
func (e *Engine) enter() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.stopped {
		e.bids.Add(1)
	}
	return !e.stopped
}

// register adds a lease, unless the engine has stopped.
func (e *Engine) register(l *Lease, now time.Time) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.stopped {
		return false
	}
	e.leases[l] = struct{}{}
	e.held.Add(1)
	if e.watchDue.IsZero() {
		e.watchFrom(now)
	}
	return true
}

func (e *Engine) unregister(l *Lease) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if _, ok := e.leases[l]; ok {
		delete(e.leases, l)
		e.held.Done()
	}
}

// watchFrom needs e.mu.
func (e *Engine) watchFrom(now time.Time) {
	e.watchDue = now.Add(suspendCheck)
	e.watch = time.AfterFunc(suspendCheck, e.checkSuspension)
}

// checkSuspension sets the leases' timers again if the clock has run on without
// them, as it does while the host is suspended.
func (e *Engine) checkSuspension() {
	now := e.Now()
	e.mu.Lock()
	var overdue []*Lease
	if clock.Left(now, e.watchDue) < -suspendCheck {
		overdue = slices.Collect(maps.Keys(e.leases))
	}
	e.watchDue = time.Time{}
	if len(e.leases) > 0 {
		e.watchFrom(now)
	}
	e.mu.Unlock()
	for _, l := range overdue {
		l.reschedule()
	}
}

// stop refuses new locks and ends every wait. It returns the leases still held.
func (e *Engine) stop() []*Lease {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.stopped {
		e.stopped = true
		close(e.stopping)
	}
	return slices.Collect(maps.Keys(e.leases))
}

// Shutdown lets the holders finish, until ctx ends, and then closes.
func (e *Engine) Shutdown(ctx context.Context) error {
	defer e.Close()
	if len(e.stop()) == 0 {
		return nil
	}
	finished := make(chan struct{})
	go func() { // Close ends it at the latest
		e.held.Wait()
		close(finished)
	}()
	select {
	case <-finished:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Close tells every holder that its lock is lost, but frees none: their work may
// still be running.
func (e *Engine) Close() {
	e.closing.Do(func() {
		start := time.Now()
		for _, l := range e.stop() {
			l.lose(ErrClosed)
		}
		e.bids.Wait() // they queue their clean-ups on the way out
		e.set.Close(closeWithin - time.Since(start))
		e.mu.Lock()
		defer e.mu.Unlock()
		if e.watch != nil {
			e.watch.Stop()
		}
	})
}
