package redlock

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/goredlock/go-redlock/clock"
	"github.com/goredlock/go-redlock/internal/core"
)

// Option configures a [Client].
type Option func(*clientOptions)

type clientOptions struct {
	defaults    lockOptions
	prefix      string
	drift       clock.Drift
	nodeTimeout time.Duration
	restart     RestartRule
	horizon     time.Duration
	acks        int
	log         *slog.Logger
	tls         *tls.Config
	hooks       Hooks
}

// WithDefaults sets lock options for all of the client's locks. Those of a call
// override them.
func WithDefaults(opts ...LockOption) Option {
	return func(o *clientOptions) { o.defaults = o.defaults.with(opts) }
}

// WithKeyPrefix puts prefix before every name to make its key. Clients exclude
// each other only if they arrive at the same key.
func WithKeyPrefix(prefix string) Option {
	return func(o *clientOptions) { o.prefix = prefix }
}

// WithDrift sets how much of a TTL is given up in case a node's clock runs fast:
// factor times the TTL, plus fixed. The default is 0.01 and 2 ms.
func WithDrift(factor float64, fixed time.Duration) Option {
	return func(o *clientOptions) { o.drift = clock.Drift{Factor: factor, Fixed: fixed} }
}

// WithNodeTimeout sets how long a node may stay silent before it counts as down.
// The default, 500 ms, suits round trips of up to about 100 ms.
func WithNodeTimeout(d time.Duration) Option {
	return func(o *clientOptions) { o.nodeTimeout = d }
}

// WithHorizon sets the longest time for which a holder relies on a server's yes: 10 s by
// default, and at least a second. A server that has just started, has failed over or has evicted a
// key grants no new lock for that long, as it may have forgotten one. So a shorter horizon makes
// those pauses shorter, and a longer one lets locks with a long TTL ride out a longer outage.
//
// Every client of a name must have the same horizon.
func WithHorizon(d time.Duration) Option {
	return func(o *clientOptions) { o.horizon = d }
}

// RestartRule adjusts how long a server that may have forgotten a lock is kept from granting
// new ones. That time is its grace.
type RestartRule uint8

const (
	// RestartDefault makes every grace as long as the horizon: see [WithHorizon].
	RestartDefault RestartRule = iota
	// RestartStrict makes a lock's horizon, and so its grace, its own TTL if that is longer.
	// Every caller of such a name must then have this rule and the same TTL.
	RestartStrict
	// RestartOff gives a restart no grace, which is safe only with "appendfsync always". It also
	// lets a server vote whose INFO is denied or names no process. A failover and an eviction
	// that show in INFO keep their grace.
	RestartOff
)

// WithRestartRule selects the restart rule.
func WithRestartRule(rule RestartRule) Option {
	return func(o *clientOptions) { o.restart = rule }
}

// WithReplicaAcks makes each lock, token and renewal count on a node only once n of its
// replicas have it. With n at half of a group's members, rounded down, there is no second
// holder even if an address goes on leading clients to an old primary for good.
// Every client of a name must set it.
//
// It has a price. No lock can be had while fewer than n replicas are connected, nor for a
// horizon after a replica has connected. The default is 0.
func WithReplicaAcks(n int) Option {
	return func(o *clientOptions) { o.acks = n }
}

// WithLogger logs lost locks, failing nodes and unsafe settings. Without it the
// client logs nothing.
func WithLogger(log *slog.Logger) Option {
	return func(o *clientOptions) { o.log = log }
}

// WithTLS makes [Open] use TLS with this configuration for every TCP node, as a
// private CA or a client certificate needs. For public CAs, rediss:// is enough.
func WithTLS(config *tls.Config) Option {
	return func(o *clientOptions) { o.tls = config }
}

func newClientOptions(opts []Option) (clientOptions, error) {
	o := clientOptions{
		defaults:    defaultLockOptions(),
		drift:       clock.Drift{Factor: 0.01, Fixed: 2 * time.Millisecond},
		horizon:     10 * time.Second,
		nodeTimeout: 500 * time.Millisecond,
	}
	for _, opt := range opts {
		if opt != nil {
			opt(&o)
		}
	}
	if o.log == nil {
		o.log = slog.New(slog.DiscardHandler)
	}
	return o, o.check()
}

func (o *clientOptions) check() error {
	switch {
	case !(o.drift.Factor >= 0 && o.drift.Factor < 0.5): // in this form NaN fails too
		return fmt.Errorf("the drift factor is %v, and must be from 0 to under 0.5", o.drift.Factor)
	case o.restart > RestartOff:
		return fmt.Errorf("the restart rule %d does not exist", o.restart)
	case o.horizon >= time.Second && o.drift.Of(o.horizon) > o.horizon/2:
		return fmt.Errorf("the horizon is %v, and must be at least twice the drift of %v", o.horizon, o.drift.Of(o.horizon))
	case o.acks < 0:
		return fmt.Errorf("the number of replica acknowledgements is %d, and must not be negative", o.acks)
	case len(o.prefix) > core.MaxNameBytes:
		return fmt.Errorf("the key prefix has %d bytes, and the limit is %d", len(o.prefix), core.MaxNameBytes)
	}
	return errors.Join(
		checkOptional("the fixed drift", o.drift.Fixed),
		checkDuration("the node time-out", o.nodeTimeout, time.Millisecond),
		checkDuration("the horizon", o.horizon, time.Second),
		o.defaults.check(o.drift),
	)
}
