package lease

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/goredlock/go-redlock/clock"
	"github.com/goredlock/go-redlock/internal/errs"
	"github.com/goredlock/go-redlock/internal/format"
	"github.com/goredlock/go-redlock/internal/node"
	"github.com/goredlock/go-redlock/internal/reign"
	"github.com/goredlock/go-redlock/internal/round"
	"github.com/goredlock/go-redlock/scripts"
)

var errExpired = errors.New("its validity ran out")

// Terms is what a lease keeps to.
type Terms struct {
	Names            []string      // distinct and sorted
	TTL              time.Duration // whole milliseconds
	MinHold, MaxHold time.Duration // zero for none
	Kind             format.Kind
	Renew            bool // whether the watchdog does
	BestEffort       bool // no horizon, and no grace
}

// state is where a lease is in its life. One whose attempt fails stays acquiring.
//
//	acquiring -> held <-> renewing
//	              \________/
//	                  |
//	     lost, released or detached
type state uint8

const (
	acquiring state = iota
	held
	renewing // held, and the watchdog has a renewal to send or under way
	lost
	released
	detached
)

func (s state) isHeld() bool   { return s == held || s == renewing }
func (s state) hasEnded() bool { return s > renewing }

// Lease is one hold of a lock of any kind. Nothing is sent under its mutex.
type Lease struct {
	client     *Client
	terms      Terms
	need       *reign.Need
	value      string
	place      string // in the nodes' lines, if its caller stood there
	parts      []part // one for each name
	onePart    [1]part
	fiveVoters [5]voter
	token      atomic.Int64
	index      int32 // in the client's timetable, and guarded with it

	mu            sync.Mutex
	state         state
	releases      releases
	heals         uint8 // since the last that succeeded
	reclaimDue    bool  // a backer has begun another reign since the last renewal left
	cause         error // why it ended
	contexts      *contexts
	limits        *limits            // nil unless it has a minimum or a maximum hold
	until         time.Time          // the end of validity
	expires       *time.Time         // the end of the TTL, if the lease is not to be renewed
	remnants      map[nodeKey]string // see rememberRemnant
	renewWhenLeft time.Duration      // the next renewal is due when this much validity is left
	failure       *round.Part        // of the watchdog's last renewal, if that failed
}

type part struct {
	key   string
	trail node.Trail
	// voters has one for each node, and is guarded by the lease's mutex.
	voters []voter
}

// Client returns the client that made the lease.
func (l *Lease) Client() *Client { return l.client }

// Value returns what the nodes store for the hold.
func (l *Lease) Value() string { return l.value }

// Terms returns the lease's terms. The caller must not change the names.
func (l *Lease) Terms() *Terms { return &l.terms }

// Until returns the end of validity.
func (l *Lease) Until() time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.until
}

// Err returns why the lease has ended, or nil. It reads the clock, so it is right even
// just after a pause, when the timer has not had its turn.
func (l *Lease) Err() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.check(l.now())
}

// NotHeld is the error for a call on a lease that has ended with cause.
func (l *Lease) NotHeld(cause error) error {
	if errors.Is(cause, errs.ErrLost) {
		return cause
	}
	return errs.About(errs.ErrLost, l.terms.Names, errors.New("it was unlocked or handed over"))
}

func (l *Lease) now() time.Time { return l.client.Nodes.Now() }

// newRound returns a round about each of the lease's keys.
func (l *Lease) newRound(kind node.Kind) *round.Round {
	r := round.New(l.client.Nodes, len(l.parts))
	for i := range l.parts {
		r.Parts[i].Kind, r.Parts[i].Key, r.Parts[i].Trail = kind, l.parts[i].key, &l.parts[i].trail
	}
	return r
}

func (l *Lease) hold(key string, life time.Duration) scripts.Hold {
	return scripts.Hold{Claim: scripts.Claim{Key: key, Value: l.value}, Group: l.terms.Kind.Group(), TTL: life}
}

// dropUnsent lets nothing more be sent about the lease's value, except releases and a Resume's swap.
func (l *Lease) dropUnsent() {
	for i := range l.parts {
		l.parts[i].trail.End()
	}
}

// The methods below need l.mu.

// become is the one place where the state changes. An end is final, and has reached
// every context by the time that become returns.
func (l *Lease) become(next state, cause error) {
	if l.state.hasEnded() {
		return
	}
	l.state, l.cause = next, cause
	if next.hasEnded() {
		l.dropUnsent()
		l.endContexts()
	}
}

// lose ends the lease and leaves its keys alone. The holder's work may still be running,
// and they keep others out for a little longer.
func (l *Lease) lose(reason error) {
	if l.state.isHeld() {
		l.become(lost, errs.About(errs.ErrLost, l.terms.Names, reason))
		l.client.held.Remove(l)
		l.client.Log.Warn("redlock: lock lost", "names", l.terms.Names, "reason", reason)
	}
}

// check ends the lease if its time is up, and returns why it has ended, or nil.
func (l *Lease) check(now time.Time) error {
	switch {
	case !l.state.isHeld():
	case l.holdLeft(now) <= 0:
		l.lose(errs.ErrMaxHold)
	case l.validLeft(now) > 0:
	case l.failure != nil: // as text, so that a loss does not match a reason for not acquiring
		l.lose(fmt.Errorf("%w after: %s", errExpired, l.notExtended(l.failure.Explain(errs.ErrNoQuorum)).Error()))
	default:
		l.lose(errExpired)
	}
	return l.cause
}

// validLeft is the time until loss is signalled. That is a little before the end of
// validity, as timers run late.
func (l *Lease) validLeft(now time.Time) time.Duration {
	return clock.Left(now, l.until) - min(l.terms.TTL/50, 20*time.Millisecond)
}

// arm sets when the lease is next attended to: for a renewal, and for the loss at the latest.
func (l *Lease) arm(now time.Time) {
	if l.state.isHeld() {
		l.client.held.Set(l, min(l.validLeft(now), l.holdLeft(now), l.renewalIn(now)))
	}
}
