package workload

import (
	"context"
	"time"

	"github.com/goredlock/go-redlock/integration/chaos/check"
	"github.com/goredlock/go-redlock/redlock"
)

// Long is the workload whose holds depend on renewal. Faults that need a holder
// take its.
const Long = "long"

// Brief is the longest hold of every other workload.
const Brief = 90 * time.Millisecond

var exclusive = []check.Invariant{check.AtMost(1)}

// Table is every workload.
var Table = []Workload{
	{"wait", lock("wait"), Brief, exclusive},
	{"try", lock("try", redlock.WithMaxWait(0)), Brief, exclusive},
	{Long, lock(Long), 2 * TTL, exclusive},
}

func lock(name string, opts ...redlock.LockOption) func(context.Context, Env) (Grant, error) {
	return func(ctx context.Context, env Env) (Grant, error) {
		l, err := env.Locks.Lock(ctx, name, opts...)
		return Grant{Lease: l, Names: []string{name}}, err
	}
}
