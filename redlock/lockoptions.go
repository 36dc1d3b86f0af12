package redlock

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/goredlock/go-redlock/clock"
	"github.com/goredlock/go-redlock/scripts"
)

const (
	defaultTTL   = 10 * time.Second
	minTTL       = 10 * time.Millisecond
	maxDuration  = 366 * 24 * time.Hour
	maxNameBytes = 1024
	maxWaiters   = 10_000
)

// LockOption configures one lock.
type LockOption func(*lockOptions)

type lockOptions struct {
	ttl        time.Duration
	renew      bool
	maxWait    time.Duration
	waitBound  bool
	maxHold    time.Duration
	maxWaiters int
}

// WithTTL sets how long a holder that has died keeps others out: 10 s by default,
// and from 10 ms to a year. It does not limit the work, as the lock is renewed, so
// keep it short.
func WithTTL(d time.Duration) LockOption {
	return func(o *lockOptions) { o.ttl = d }
}

// WithoutRenewal turns the watchdog's renewals off. The lock is lost at
// [Lock.Until], unless [Lock.Extend] moves that.
func WithoutRenewal() LockOption {
	return func(o *lockOptions) { o.renew = false }
}

// WithMaxWait limits how long [Client.Lock] and [Client.Do] wait. Zero means one
// attempt. The first attempt is always finished, however short the limit.
func WithMaxWait(d time.Duration) LockOption {
	return func(o *lockOptions) { o.maxWait, o.waitBound = d, true }
}

// WithMaxWaiters makes a call fail at once with [ErrTooManyWaiters] if n goroutines
// of this client, or n clients, are waiting for the name already. The default is
// also the most: 10,000.
func WithMaxWaiters(n int) LockOption {
	return func(o *lockOptions) { o.maxWaiters = n }
}

// WithMaxHold guards against a holder that hangs. After d its context ends with
// [ErrMaxHold] and renewal stops; others get in when it unlocks, or within a TTL.
// Zero, the default, means no limit.
func WithMaxHold(d time.Duration) LockOption {
	return func(o *lockOptions) { o.maxHold = d }
}

func (o *lockOptions) apply(opts []LockOption) {
	for _, opt := range opts {
		if opt != nil {
			opt(o)
		}
	}
}

func (o *lockOptions) check(drift clock.Drift) error {
	if err := checkDuration("the TTL", o.ttl, minTTL); err != nil {
		return err
	}
	// Renewal starts at a third of the TTL, and needs time to finish.
	if allowance := drift.Of(o.ttl); allowance > o.ttl/2 {
		return fmt.Errorf("the TTL is %v, and must be at least twice the drift of %v", o.ttl, allowance)
	}
	if o.maxWaiters < 1 || o.maxWaiters > maxWaiters {
		return fmt.Errorf("the maximum of waiters is %d, and must be from 1 to %d", o.maxWaiters, maxWaiters)
	}
	return errors.Join(checkOptional("the maximum wait", o.maxWait), checkOptional("the maximum hold", o.maxHold))
}

func checkDuration(what string, d, least time.Duration) error {
	switch {
	case d > 0 && d < time.Millisecond:
		return fmt.Errorf("%s is %v, and must be at least %v: is a unit such as time.Second missing?", what, d, least)
	case d < least:
		return fmt.Errorf("%s is %v, and must be at least %v", what, d, least)
	case d > maxDuration:
		return fmt.Errorf("%s is %v, and must be at most a year", what, d)
	}
	return nil
}

// checkOptional checks a duration that may be zero.
func checkOptional(what string, d time.Duration) error {
	if d == 0 {
		return nil
	}
	return checkDuration(what, d, time.Millisecond)
}

// key returns the Redis key for a lock's name.
func (o *clientOptions) key(name string) (string, error) {
	key := o.prefix + name
	switch {
	case name == "":
		return "", errors.New("the name is empty")
	case len(name) > maxNameBytes:
		return "", fmt.Errorf("the name has %d bytes, and the limit is %d", len(name), maxNameBytes)
	case strings.HasSuffix(key, scripts.ReservedSuffix):
		return "", fmt.Errorf("the name ends in %q, which is reserved", scripts.ReservedSuffix)
	}
	return key, nil
}
