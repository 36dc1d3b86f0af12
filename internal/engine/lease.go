package engine

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/goredlock/go-redlock/clock"
	"github.com/goredlock/go-redlock/internal/engine/node"
)

// Lease is one hold of a lock, of any kind. It ends once, by loss, release or
// hand-over, and for good.
//
// A node may be locked while it calls part.note, so nothing is sent under mu.
type Lease struct {
	engine *Engine
	terms  Terms
	parts  []part
	value  string // fixed by begin
	place  string // in the nodes' lines, if its bid stood there
	token  atomic.Int64

	mu       sync.Mutex
	began    time.Time
	until    time.Time
	trusts   time.Time // renewals count the servers that were up by then
	cause    error     // why it ended; nil while it is held
	cancels  []context.CancelCauseFunc
	timer    *time.Timer
	lead     time.Duration // the watchdog renews when this much validity is left
	trouble  error         // what the watchdog's last renewal failed with
	renewing bool
	heals    uint8 // since the last that succeeded
	released bool  // a majority has confirmed it
	releases int32 // calls of Release
}

// part is a lease's state for one of its names. Each needs a majority of its own.
type part struct {
	lease *Lease
	key   string
	trail node.Trail
	// missing has the nodes that said the key is not ours, and are not yet healed.
	missing node.Mask
}

func newLease(e *Engine, terms Terms) *Lease {
	l := &Lease{engine: e, terms: terms, parts: make([]part, len(terms.Names))}
	for i, name := range terms.Names {
		l.parts[i].lease, l.parts[i].key = l, e.Prefix+name
	}
	return l
}

// Names returns the lease's names, which the caller must not change.
func (l *Lease) Names() []string { return l.terms.Names }

// Kind returns the lease's kind.
func (l *Lease) Kind() Kind { return l.terms.Kind }

// begin makes the lease a hold, on the strength of a round that was sent at sent.
// It fails if the engine has stopped.
func (l *Lease) begin(value string, sent, now time.Time, excepted bool) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.engine.register(l, now) {
		return false
	}
	l.value, l.began = value, now
	if excepted { // it rests on new servers, of which we may only now be hearing
		l.trusts = now.Add(l.engine.set.Timeout())
	}
	l.confirmed(sent)
	for i := range l.parts {
		if !l.parts[i].missing.Empty() {
			l.hasten(now)
		}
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

// StartWork counts the minimum and maximum hold from now, for a caller that has
// spent time since the lock was acquired.
func (l *Lease) StartWork() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if now := l.engine.Now(); l.check(now) == nil {
		l.began = now
	}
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

func (l *Lease) lossFor(reason error) error {
	return fmt.Errorf("%w: %s: %w", ErrLost, quote(l.terms.Names), reason)
}

// NotHeld is the error for a call on a lease that has ended with cause.
func (l *Lease) NotHeld(cause error) error {
	if errors.Is(cause, ErrLost) {
		return cause
	}
	return l.lossFor(errors.New("it was unlocked or handed over"))
}

func (l *Lease) endTrails() {
	for i := range l.parts {
		l.parts[i].trail.End()
	}
}

// The methods below need l.mu.

// check ends the lease if its time is up, and returns why it has ended, or nil.
func (l *Lease) check(now time.Time) error {
	switch {
	case l.cause != nil:
	case l.holdLeft(now) <= 0:
		l.lost(ErrMaxHold)
	case l.validLeft(now) > 0:
	case l.trouble != nil: // as text: the loss is not to match a reason for not acquiring
		l.lost(fmt.Errorf("%w after: %s", errExpired, l.trouble.Error()))
	default:
		l.lost(errExpired)
	}
	return l.cause
}

// validLeft is the time until loss is signalled. That is a little before the end
// of validity, as timers run late.
func (l *Lease) validLeft(now time.Time) time.Duration {
	return clock.Left(now, l.until) - min(l.terms.TTL/50, 20*time.Millisecond)
}

// restLeft is what remains of the minimum hold, as a node is to count it.
func (l *Lease) restLeft(now time.Time) time.Duration {
	if l.terms.MinHold == 0 {
		return 0
	}
	return max(0, l.engine.withDrift(l.terms.MinHold)-now.Sub(l.began))
}

func (l *Lease) holdLeft(now time.Time) time.Duration {
	if l.terms.MaxHold == 0 {
		return l.terms.TTL
	}
	return clock.Left(now, l.began.Add(l.terms.MaxHold))
}

// lost ends the lease and leaves its keys alone: the holder's work may still be
// running, and they keep others out for a little longer.
func (l *Lease) lost(reason error) {
	if l.cause != nil {
		return
	}
	l.end(l.lossFor(reason))
	l.engine.unregister(l)
	l.engine.Log.Warn("redlock: lock lost", "names", l.terms.Names, "reason", reason)
}

func (l *Lease) end(cause error) {
	l.cause = cause
	l.endTrails()
	l.timer.Stop()
	for _, cancel := range l.cancels {
		cancel(cause)
	}
	l.cancels = nil
}
