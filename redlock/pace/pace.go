// Package pace is a rate limit that holds over a fleet, and outlives the loss of a server.
//
//	limit := pace.Limit{Events: 500, Per: time.Second, Burst: 20}
//	if err := pace.Wait(ctx, client, "geocoder", limit); err != nil {
//		return err
//	}
//
// No window of time admits more than the rate times its length, plus the burst. The window
// counts as longer by a round trip, and by the spread of the nodes' clocks.
package pace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/goredlock/go-redlock/internal/core"
	"github.com/goredlock/go-redlock/internal/errs"
	"github.com/goredlock/go-redlock/redlock"
)

// ErrLimited matches the error of a call for which the limit had no room.
var ErrLimited = errors.New("over the rate limit")

// Limit is a rate of Events in each Per. Every caller of a name should pass the same one.
// While two are in use, as in a roll-out, all callers together keep within the looser.
type Limit struct {
	Events int
	Per    time.Duration
	// Burst is how many calls can go at once after a quiet time. With 0 or 1 the pace is even.
	Burst int
}

// Wait returns nil when it is the caller's turn under the named limit. The callers of one
// client go in the order in which they came, and clients that all want more share the rate.
//
// It waits through an outage too. If ctx ends first, the error matches the context's, and
// also [ErrLimited] or [redlock.ErrNoQuorum]. A bad name or
// limit is [redlock.ErrInvalid] at once. Names follow the rules for lock names. A limit and
// a lock with the same name do not affect each other.
func Wait(ctx context.Context, c *redlock.Client, name string, limit Limit, opts ...Option) error {
	o := newOptions(opts)
	o.waits = true
	return decide(ctx, c, name, limit, o).err
}

// Try is like [Wait], but does not wait for a turn. If the limit has no room, the error
// matches [ErrLimited], and retryAfter is the time until it may have. In an outage the error
// matches [redlock.ErrNoQuorum]. Only a nil error lets the caller go ahead.
func Try(ctx context.Context, c *redlock.Client, name string, limit Limit, opts ...Option) (retryAfter time.Duration, err error) {
	v := decide(ctx, c, name, limit, newOptions(opts))
	return v.retryAfter, v.err
}

func decide(ctx context.Context, c *redlock.Client, name string, limit Limit, o options) verdict {
	rate, err := check(c, name, limit, o)
	if err != nil {
		return verdict{err: err}
	}
	engine := (*core.Client)(c)
	v := await(ctx, engine, queueID{name, rate}, o)
	switch {
	case v.err == nil:
	case o.failsOpen && errors.Is(v.err, errs.ErrNoQuorum) && ctx.Err() == nil:
		core.State[pacer](engine).failedOpen.add(engine.Log(), name, v.err)
		return verdict{}
	default:
		v.err = fmt.Errorf("redlock: %q not admitted: %w", name, v.err)
	}
	return v
}

func check(c *redlock.Client, name string, limit Limit, o options) (rate, error) {
	rate, err := limit.rate()
	if c == nil {
		err = errors.New("the client is nil")
	} else if err == nil {
		err = cmp.Or((*core.Client)(c).CheckName(name), o.check(rate))
	}
	if err != nil {
		return rate, fmt.Errorf("pace: %w: %w", redlock.ErrInvalid, err)
	}
	return rate, nil
}
