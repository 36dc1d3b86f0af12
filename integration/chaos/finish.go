package chaos

import (
	"context"
	"slices"

	"github.com/goredlock/go-redlock/integration/chaos/check"
	"github.com/goredlock/go-redlock/integration/chaos/faults"
	"github.com/goredlock/go-redlock/integration/chaos/history"
	"github.com/goredlock/go-redlock/integration/chaos/workload"
)

// finish stops the work, and records the keys that are left at once and after a TTL.
func (r *run) finish(ctx context.Context) error {
	// Most steps did not wait for the long holds.
	if err := r.demand(ctx, false, workload.Names(faults.Patience)); err != nil {
		return err
	}
	drain, cancel := context.WithTimeout(ctx, faults.Patience)
	defer cancel()
	if err := together(len(r.Workers), func(w int) error { return r.Workers[w].Drain(drain) }); err != nil {
		return err
	}

	// Requests may still be on their way at the first look. Any key that they write
	// is there by the second, and has had its TTL by the third.
	for look := 1; ; look++ {
		keys, err := r.keys(ctx, look == 3)
		if err != nil {
			return err
		}
		r.history.Keys = append(r.history.Keys, keys...)
		if look == 3 || look == 2 && !slices.ContainsFunc(keys, check.IsLockKey) {
			return nil
		}
		if err := faults.Sleep(ctx, dwell); err != nil {
			return err
		}
	}
}

func (r *run) keys(ctx context.Context, settled bool) (all []history.Key, err error) {
	for n, server := range r.Servers {
		keys, err := server.Keys(ctx)
		if err != nil {
			return nil, err
		}
		for _, k := range keys {
			k.Node, k.Settled = n, settled
			all = append(all, k)
		}
	}
	return all, nil
}
