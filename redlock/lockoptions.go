package redlock

import (
	"os"
	"strconv"
	"time"
)

// LockOption configures one lock. The client's defaults apply first, and then a
// call's own options, in order.
type LockOption func(*lockOptions)

type lockOptions struct {
	ttl        time.Duration
	renew      bool
	maxWait    time.Duration
	waitBound  bool
	maxHold    time.Duration
	maxWaiters int
	minHold    time.Duration
	reentry    bool
	bestEffort bool
	shared     bool
	permitted  bool
	permits    int
	label      string
}

func defaultLockOptions() lockOptions {
	host, _ := os.Hostname() // without one, the pid alone is still a label
	return lockOptions{ttl: 10 * time.Second, renew: true, maxWaiters: maxWaiters, label: host + ":" + strconv.Itoa(os.Getpid())}
}

// WithTTL sets how long a holder that has died keeps others out: 10 s by default,
// and from 10 ms to a year. It does not limit the work, as the lock is renewed, so
// keep it short. A TTL above the horizon does not make a lock valid for longer: see [WithHorizon].
func WithTTL(d time.Duration) LockOption {
	return func(o *lockOptions) { o.ttl = d }
}

// WithoutRenewal turns the watchdog's renewals off. The lock is lost just before
// its TTL has passed, unless [Lock.Extend] starts that again. If the TTL is above the
// horizon, the client confirms the lock in the background until then.
func WithoutRenewal() LockOption {
	return func(o *lockOptions) { o.renew = false }
}

// WithRenewal undoes an earlier [WithoutRenewal], such as one in the client's
// defaults.
func WithRenewal() LockOption {
	return func(o *lockOptions) { o.renew = true }
}

// WithMaxWait limits how long [Client.Lock] and [Client.Do] wait. With zero they
// act as [Client.TryLock] does. A first try is always finished, however short the limit.
func WithMaxWait(d time.Duration) LockOption {
	return func(o *lockOptions) { o.maxWait, o.waitBound = d, true }
}

// WithoutMaxWait undoes an earlier [WithMaxWait], such as one in the client's
// defaults, so that the call waits until its context ends. [Client.TryLock] and
// [Client.Resume] still do not wait.
func WithoutMaxWait() LockOption {
	return func(o *lockOptions) { o.maxWait, o.waitBound = 0, false }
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

// WithMinHold keeps the next holder from starting until d after this one started,
// which paces all holders to one in d. Unlock still returns at once: the nodes do
// the waiting, also if the process dies. It may be longer than the TTL.
func WithMinHold(d time.Duration) LockOption {
	return func(o *lockOptions) { o.minHold = d }
}

// WithShared asks for the lock as a reader. Readers hold it together, and exclude
// every other kind. Those that come after a waiting writer wait behind it.
func WithShared() LockOption {
	return func(o *lockOptions) { o.shared = true }
}

// WithPermits admits up to n holders at once, for n from 1 to 1,000. Callers that
// disagree on n exclude each other, so neither limit is ever passed.
func WithPermits(n int) LockOption {
	return func(o *lockOptions) { o.permits, o.permitted = n, true }
}

// WithExclusive undoes an earlier [WithShared] or [WithPermits], such as one in the
// client's defaults, so that the lock has one holder. Either of them still applies
// if it comes later.
func WithExclusive() LockOption {
	return func(o *lockOptions) { o.shared, o.permitted, o.permits = false, false, 0 }
}

// WithReentry lets a call whose context runs under a lock take that lock's name
// again, where it would otherwise fail with [ErrDeadlock]. The inner lock is part of
// the outer hold, and has its TTL, limits and token; only the outermost Unlock frees
// the name. Goroutines that re-enter one lock take turns.
func WithReentry() LockOption {
	return func(o *lockOptions) { o.reentry = true }
}

// WithBestEffort makes the lock plain Redlock, for work that a second holder would only repeat.
// It has no horizon and waits for no grace, so it works at once on a new server, on a cache that
// evicts, and where INFO is denied. A restart, a failover or an eviction can then admit a second
// holder. In the client's defaults it covers jobs, leaders and rate limits too.
func WithBestEffort() LockOption {
	return func(o *lockOptions) { o.bestEffort = true }
}

// WithLabel says who holds the lock, for [Client.Inspect], in up to 512 bytes. The
// default is host:pid.
func WithLabel(label string) LockOption {
	return func(o *lockOptions) { o.label = label }
}

func (o lockOptions) with(opts []LockOption) lockOptions {
	if len(opts) == 0 {
		return o
	}
	changed := o // only this copy goes to the heap
	for _, opt := range opts {
		if opt != nil {
			opt(&changed)
		}
	}
	return changed
}
