package workload

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/goredlock/go-redlock/integration/chaos/check"
	"github.com/goredlock/go-redlock/integration/chaos/resource"
	"github.com/goredlock/go-redlock/redlock"
)

// Long is the workload whose holds depend on renewal. Faults that need a holder
// take its.
const Long = "long"

// Brief is the longest hold of every other workload.
const Brief = 90 * time.Millisecond

const (
	permits = 2
	minHold = 200 * time.Millisecond
	// expiryPrecision allows for Redis counting whole milliseconds.
	expiryPrecision = 2 * time.Millisecond
)

type invariants = []check.Invariant

var once = redlock.WithMaxWait(0)

// Table is every workload.
var Table = []Workload{
	{"wait", lock("wait"), Brief, invariants{check.AtMost(1)}},
	{"try", lock("try", once), Brief, invariants{check.AtMost(1)}},
	{Long, lock(Long), 2 * TTL, invariants{check.AtMost(1)}},
	{"shared", readOrWrite, Brief, invariants{check.ReadersOrWriter()}},
	{"permits", share("permits", redlock.WithPermits(permits)), Brief, invariants{check.AtMost(permits)}},
	{"all", lockTwoOfThree, Brief, invariants{check.AtMost(1)}},
	{"hand-over", resumeOrLock, Brief, invariants{check.AtMost(1), check.HandedOver()}},
	{"leader", lead, Brief, invariants{check.AtMost(1)}},
	// It does not wait, so that a hold starts soon after its call.
	{"min-hold", lock("min-hold", once, redlock.WithMinHold(minHold)), Brief, invariants{check.AtMost(1), check.Spaced(minHold - expiryPrecision)}},
}

type acquire = func(context.Context, Env) (Grant, error)

func lock(name string, opts ...redlock.LockOption) acquire {
	return func(ctx context.Context, env Env) (Grant, error) {
		l, err := env.Locks.Lock(ctx, name, opts...)
		return Grant{Lease: l, Names: []string{name}}, err
	}
}

func share(name string, how redlock.LockOption) acquire {
	return func(ctx context.Context, env Env) (Grant, error) {
		grant, err := lock(name, how)(ctx, env)
		grant.Shared = true
		return grant, err
	}
}

func readOrWrite(ctx context.Context, env Env) (Grant, error) {
	if rand.IntN(3) == 0 {
		return lock("shared")(ctx, env)
	}
	return share("shared", redlock.WithShared())(ctx, env)
}

func lockTwoOfThree(ctx context.Context, env Env) (Grant, error) {
	all, order := []string{"all-a", "all-b", "all-c"}, rand.Perm(3)
	names := []string{all[order[0]], all[order[1]]}
	l, err := env.Locks.LockAll(ctx, names)
	return Grant{Lease: l, Names: names}, err
}

// resumeOrLock takes the lock from the mailbox if it is there, and passes half of
// its holds on.
func resumeOrLock(ctx context.Context, env Env) (Grant, error) {
	const name = "hand-over"
	parcel, err := env.Resource.Collect()
	if err != nil {
		return Grant{}, err
	}
	var l *redlock.Lock
	if parcel.Handle != "" {
		l, err = env.Locks.Resume(ctx, parcel.Handle)
	} else {
		l, err = env.Locks.Lock(ctx, name, redlock.WithMaxWait(Brief))
	}
	grant := Grant{Lease: l, Names: []string{name}, Resumes: parcel.Hold}
	if rand.IntN(2) == 0 {
		grant.Pass = func(holdID string) error {
			handle, err := l.Detach()
			if err != nil {
				return err
			}
			return env.Resource.Post(resource.Parcel{Hold: holdID, Handle: handle})
		}
	}
	return grant, err
}
