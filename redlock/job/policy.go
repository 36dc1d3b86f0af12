package job

import (
	"time"

	"github.com/goredlock/go-redlock/internal/cron"
	"github.com/goredlock/go-redlock/redlock"
)

// Policy is a job's settings, made to be a field of a service's configuration. Its
// fields decode through [encoding.TextUnmarshaler] and [encoding/json.Unmarshaler].
// A field that is not set or is blank leaves the client's default, as does a
// [Duration] of 0.
type Policy struct {
	// TTL is as for [redlock.WithTTL].
	TTL Duration `json:"ttl,omitzero" yaml:"ttl,omitempty" env:"TTL"`
	// MaxWait is as for [redlock.WithMaxWait]. Without it [Once] does not wait, unless it
	// stands by. With it, it replaces the limit of [WithStandBy].
	MaxWait Wait `json:"max_wait,omitzero" yaml:"max_wait,omitempty" env:"MAX_WAIT"`
	// MinHold is as for [redlock.WithMinHold].
	MinHold Duration `json:"min_hold,omitzero" yaml:"min_hold,omitempty" env:"MIN_HOLD"`
	// MaxHold is as for [redlock.WithMaxHold].
	MaxHold Duration `json:"max_hold,omitzero" yaml:"max_hold,omitempty" env:"MAX_HOLD"`
	// Enabled is read once the lock is held, and by a [Once] that would not wait, also
	// before it. One that stands by reads it every second. It is the only field that may
	// change while the policy is in use.
	Enabled Switch `json:"enabled" yaml:"enabled" env:"ENABLED"`
}

// Option configures [Schedule], [Once] or [Guard].
type Option func(*options)

type options struct {
	policy *Policy
	extra  []redlock.LockOption

	standBy     time.Duration
	maxAttempts int

	times    *cron.Schedule // nil if it is not known
	badTimes error
	catchUp  time.Duration
}

// WithPolicy applies a policy. It is a pointer so that its switch can change later.
func WithPolicy(policy *Policy) Option {
	return func(o *options) { o.policy = policy }
}

// WithLockOptions passes options to the lock. What a policy sets overrides them.
func WithLockOptions(opts ...redlock.LockOption) Option {
	return func(o *options) { o.extra = append(o.extra, opts...) }
}

func newOptions(opts []Option) options {
	var o options
	for _, opt := range opts {
		if opt != nil {
			opt(&o)
		}
	}
	if o.policy == nil {
		o.policy = &Policy{}
	}
	return o
}

func (o options) lockOptions() []redlock.LockOption {
	opts, p := o.extra, o.policy
	if p.TTL != 0 {
		opts = append(opts, redlock.WithTTL(time.Duration(p.TTL)))
	}
	if p.MaxWait.set {
		opts = append(opts, redlock.WithMaxWait(time.Duration(p.MaxWait.limit)))
	}
	if p.MinHold != 0 {
		opts = append(opts, redlock.WithMinHold(time.Duration(p.MinHold)))
	}
	if p.MaxHold != 0 {
		opts = append(opts, redlock.WithMaxHold(time.Duration(p.MaxHold)))
	}
	return opts
}
