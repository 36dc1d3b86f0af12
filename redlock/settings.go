package redlock

import (
	"fmt"
	"time"

	"github.com/goredlock/go-redlock/internal/format"
)

// Settings is what a call runs with: the client's defaults, and over them the
// call's own options.
type Settings struct {
	Kind       Kind          // KindExclusive, KindShared or KindPermit
	Permits    int           // zero unless Kind is KindPermit
	TTL        time.Duration // rounded down to whole milliseconds
	MinHold    time.Duration // zero for none
	MaxHold    time.Duration // zero for no limit
	MaxWait    time.Duration // zero for no waiting, and negative for no limit
	MaxWaiters int
	Renewal    bool // false after WithoutRenewal
	Reentry    bool
	BestEffort bool
	Label      string
}

// Settings returns what [Client.Lock] would run with, given the same name and
// options. It sends nothing. A recipe can use it to check its caller's options, and
// to fit its own timing to them.
//
// The error is the reason that Lock would give for bad arguments. It matches
// [ErrInvalid], but not [ErrNotAcquired], as no lock was asked for.
func (c *Client) Settings(name string, opts ...LockOption) (Settings, error) {
	o := c.options().defaults.with(opts)
	request, err := c.request([]string{name}, o)
	if err != nil {
		// Without usageError's prefix, as a recipe puts its own in front.
		return Settings{}, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	s := Settings{
		TTL: request.TTL, MinHold: request.MinHold, MaxHold: request.MaxHold,
		MaxWait: request.MaxWait, MaxWaiters: request.MaxWaiters,
		Renewal: request.Renew, Reentry: o.reentry, BestEffort: o.bestEffort, Label: request.Label,
	}
	switch request.Kind {
	case format.Exclusive:
		s.Kind = KindExclusive
	case format.Shared:
		s.Kind = KindShared
	default:
		s.Kind, s.Permits = KindPermit, o.permits
	}
	return s, nil
}
