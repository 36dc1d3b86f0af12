package engine

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/goredlock/go-redlock/clock"
	"github.com/goredlock/go-redlock/internal/node"
)

// Lease is one hold of a lock. It ends once, by loss or by release, and for good.
//
// A node may be locked while it calls missingOn, so nothing is sent under mu.
type Lease struct {
	engine *Engine
	spec   Spec
	trail  node.Trail
	// missing has the nodes that said the key is not ours, and are not yet healed.
	missing node.Mask
	value   string // fixed by begin
	place   string // in the nodes' line, if its bid stood there
	token   atomic.Int64

	mu       sync.Mutex
	began    time.Time
	until    time.Time
	cause    error // why it ended; nil while it is held
	cancels  []context.CancelCauseFunc
	timer    *time.Timer
	renewAt  time.Time
	renewing bool
	heals    uint8 // since the last that succeeded
	released bool  // a majority has confirmed it
	releases int32 // calls of Release
}

func newLease(e *Engine, spec Spec) *Lease { return &Lease{engine: e, spec: spec} }

// begin makes the lease a hold, on the strength of a round that was sent at sent.
// It fails if the engine has stopped.
func (l *Lease) begin(value string, sent, now time.Time) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.engine.register(l, now) {
		return false
	}
	l.value, l.began = value, now
	l.confirmed(sent)
	if !l.missing.Empty() {
		l.hasten(now)
	}
	l.timer = time.AfterFunc(l.nextTick(now), l.tick)
	return true
}

func (l *Lease) begun() bool { return l.value != "" }

// Bind returns a context that also ends with the lease, and before its release
// is sent.
func (l *Lease) Bind(parent context.Context) context.Context {
	ctx, cancel := context.WithCancelCause(parent)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.cause != nil {
		cancel(l.cause)
	} else {
		l.cancels = append(l.cancels, cancel)
	}
	return ctx
}

// Until returns the end of validity.
func (l *Lease) Until() time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.until
}

// Err returns why the lease has ended, or nil. It reads the clock, so it is right
// even just after a pause, when the timer has not had its turn.
func (l *Lease) Err() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.check(l.engine.Now())
}

func (l *Lease) lose(reason error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lost(reason)
}

// The methods below need l.mu.

// check ends the lease if its time is up, and returns why it has ended, or nil.
func (l *Lease) check(now time.Time) error {
	switch {
	case l.cause != nil:
	case l.holdLeft(now) <= 0:
		l.lost(ErrMaxHold)
	case l.validLeft(now) <= 0:
		l.lost(errExpired)
	}
	return l.cause
}

// validLeft is the time until loss is signalled. That is a little before the end
// of validity, as timers run late.
func (l *Lease) validLeft(now time.Time) time.Duration {
	return clock.Left(now, l.until) - min(l.spec.TTL/50, 20*time.Millisecond)
}

func (l *Lease) holdLeft(now time.Time) time.Duration {
	if l.spec.MaxHold == 0 {
		return l.spec.TTL
	}
	return clock.Left(now, l.began.Add(l.spec.MaxHold))
}

// lost ends the lease and leaves its keys alone: the holder's work may still be
// running, and they keep others out for a little longer.
func (l *Lease) lost(reason error) {
	if l.cause != nil {
		return
	}
	l.end(fmt.Errorf("%w: %q: %w", ErrLost, l.spec.Name, reason))
	l.engine.unregister(l)
	l.engine.Log.Warn("redlock: lock lost", "name", l.spec.Name, "reason", reason)
}

func (l *Lease) end(cause error) {
	l.cause = cause
	l.trail.End()
	l.timer.Stop()
	for _, cancel := range l.cancels {
		cancel(cause)
	}
	l.cancels = nil
}
