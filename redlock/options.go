package redlock

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/goredlock/go-redlock/clock"
)

// Option configures a [Client].
type Option func(*clientOptions)

type clientOptions struct {
	defaults    lockOptions
	prefix      string
	drift       clock.Drift
	nodeTimeout time.Duration
	restart     RestartRule
	longestTTL  time.Duration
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

// RestartRule says how to treat a node that is young: one that started, or was promoted
// from a replica, so lately that it may have forgotten a lock which is still held.
type RestartRule uint8

const (
	// RestartDefault does not count a young node toward a new lock, unless a majority
	// is young and no older node objects. So a set that has just started works at once.
	// A node that is known to have restarted or failed over first has a grace of up to
	// 11.5 s, in which it grants nothing new and holders put their locks back.
	RestartDefault RestartRule = iota
	// RestartStrict never counts a young node toward a new lock.
	RestartStrict
	// RestartOff counts a node that has restarted at once, which is safe only with
	// "appendfsync always". One that was promoted is treated as by default.
	RestartOff
)

// WithRestartRule selects the restart rule.
func WithRestartRule(rule RestartRule) Option {
	return func(o *clientOptions) { o.restart = rule }
}

// WithLongestTTL tells the restart rule the longest TTL that anyone uses on this
// client's names, with that caller's minimum hold added. It must be set where callers
// differ in these on one name.
func WithLongestTTL(d time.Duration) Option {
	return func(o *clientOptions) { o.longestTTL = d }
}

// WithReplicaAcks makes each lock, token and renewal count on a node only once n of its
// replicas have it. With n at half of a group's members, rounded down, there is no second
// holder even while an old primary keeps its clients. Every client of a name must set it.
//
// It has a price. No lock can be had while fewer than n replicas are connected, nor for a
// TTL and a second after a failover or after a replica has connected. The default is 0.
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
	case o.acks < 0:
		return fmt.Errorf("the number of replica acknowledgements is %d, and must not be negative", o.acks)
	case len(o.prefix) > maxNameBytes:
		return fmt.Errorf("the key prefix has %d bytes, and the limit is %d", len(o.prefix), maxNameBytes)
	}
	return errors.Join(
		checkOptional("the fixed drift", o.drift.Fixed),
		checkDuration("the node time-out", o.nodeTimeout, time.Millisecond),
		checkOptional("the longest TTL", o.longestTTL),
		o.defaults.check(o.drift),
	)
}
