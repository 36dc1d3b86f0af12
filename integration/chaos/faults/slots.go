package faults

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/goredlock/go-redlock/integration/chaos/deploy"
	"github.com/goredlock/go-redlock/integration/chaos/history"
	"github.com/goredlock/go-redlock/integration/chaos/workload"
	"github.com/goredlock/go-redlock/internal/cluster"
)

const (
	// movedAtOnce is how many names a reshard takes.
	movedAtOnce = 6
	// halfMovedFor is more than a TTL.
	halfMovedFor = workload.TTL * 5 / 4
)

func slotOf(name string) int {
	if strings.HasPrefix(name, workload.Pace) {
		name += ".pace~redlock"
	}
	return cluster.Slot(name)
}

// namesOn returns the names that a shard serves.
func (t *Target) namesOn(shard deploy.Shard) history.Names {
	if t.Kind != deploy.Cluster {
		return nil
	}
	names := history.Names{}
	for _, name := range slices.AppendSeq(slices.Clone(t.guestNames), maps.Keys(workload.LongestTTLs(t.Config.Width))) {
		if shard.Owns(slotOf(name)) {
			names[name] = true
		}
	}
	return names
}

// reshard moves some of the busiest shard's names to another.
func (t *Target) reshard(ctx context.Context, pick int, in *Injected) error {
	shards, err := t.Shards(ctx)
	if err != nil {
		return err
	}
	slices.SortStableFunc(shards, func(a, b deploy.Shard) int { return len(t.namesOn(b)) - len(t.namesOn(a)) })
	all, to := slices.Sorted(maps.Keys(t.namesOn(shards[0]))), shards[1+pick%(len(shards)-1)].Primary
	in.Names = history.Names{}
	for i := range movedAtOnce {
		in.Names[all[(pick+i*len(all)/movedAtOnce)%len(all)]] = true
	}
	names := slices.Sorted(maps.Keys(in.Names))
	in.Target = fmt.Sprint(names, " to server ", to)
	return t.move(ctx, names, to, halfMovedFor)
}

func (t *Target) move(ctx context.Context, names []string, to int, linger time.Duration) error {
	var slots []int
	for _, name := range names {
		slots = append(slots, slotOf(name))
	}
	slices.Sort(slots)
	return t.MoveSlots(ctx, slices.Compact(slots), to, linger)
}
