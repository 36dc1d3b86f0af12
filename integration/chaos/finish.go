package chaos

import (
	"context"
	"time"

	"github.com/goredlock/go-redlock/integration/chaos/faults"
	"github.com/goredlock/go-redlock/integration/chaos/workload"
	"github.com/goredlock/go-redlock/internal/testbed"
)

// finish stops the work, and records the keys that are left at once and after a TTL.
func (r *run) finish(ctx context.Context) error {
	// The steps waited for none of the workloads that take longer.
	if err := r.demand(ctx, false, workload.Within(faults.Patience)); err != nil {
		return err
	}
	drain, cancel := context.WithTimeout(ctx, faults.Patience)
	defer cancel()
	if err := testbed.Together(len(r.Workers), func(w int) error { return r.Workers[w].Drain(drain) }); err != nil {
		return err
	}
	if err := r.settle(ctx); err != nil {
		return err
	}

	// Requests may still be on their way at the first look. By the second they have landed,
	// and by the third a key that is still being renewed shows.
	for _, look := range []struct{ after, idle time.Duration }{{0, 0}, {workload.TTL / 2, 0}, {dwell, dwell}} {
		if err := testbed.Sleep(ctx, look.after); err != nil {
			return err
		}
		if err := r.recordKeys(ctx, look.idle); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) recordKeys(ctx context.Context, idle time.Duration) error {
	shards, err := r.Shards(ctx)
	if err != nil {
		return err
	}
	for _, shard := range shards {
		keys, err := r.Servers[shard.Primary].Keys(ctx)
		if err != nil {
			return err
		}
		for _, k := range keys {
			k.Server, k.Idle = shard.Primary, idle
			r.history.Keys = append(r.history.Keys, k)
		}
	}
	return nil
}
