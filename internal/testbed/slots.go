package testbed

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// SlotCount is how many slots a Cluster has.
const SlotCount = 16384

// SlotRange is the slots from From to To, both included.
type SlotRange struct{ From, To int }

// EqualShare returns the slots that a shard of a new Cluster has.
func EqualShare(shard, shardCount int) SlotRange {
	return SlotRange{shard * SlotCount / shardCount, (shard+1)*SlotCount/shardCount - 1}
}

// Owns reports whether a slot belongs to the shard.
func (s Shard) Owns(slot int) bool {
	return slices.ContainsFunc(s.Slots, func(r SlotRange) bool { return r.From <= slot && slot <= r.To })
}

// Move takes a slot from one primary to another, by the steps of redis-cli: Begin, Carry and Assign.
type Move struct {
	Cluster        *Cluster
	Slot, From, To int
	// Timeout is for how long the source, which meanwhile serves nobody, waits for the target.
	Timeout time.Duration
	// Replace overwrites keys at the target, where a move that broke off may have left copies.
	Replace bool
}

// Begin marks the slot as moving, and moves no key yet. From here on, the source answers ASK
// for a key that it lacks, and TRYAGAIN if it lacks only some.
func (m Move) Begin(ctx context.Context) error {
	if err := m.setSlot(ctx, m.To, "importing", m.From); err != nil {
		return err
	}
	return m.setSlot(ctx, m.From, "migrating", m.To)
}

// Left returns the slot's keys that are still at the source, up to a thousand of them.
func (m Move) Left(ctx context.Context) ([]string, error) {
	return m.Cluster.members[m.From].Admin().ClusterGetKeysInSlot(ctx, m.Slot, 1000).Result()
}

// Carry moves those of these keys that exist, all at once.
func (m Move) Carry(ctx context.Context, keys ...string) error {
	target := m.Cluster.members[m.To]
	host, port := hostPort(target.Announced())
	args := []any{"migrate", host, port, "", 0, m.Timeout.Milliseconds()}
	if m.Replace {
		args = append(args, "replace")
	}
	if password := target.Admin().Options().Password; password != "" {
		args = append(args, "auth", password)
	}
	args = append(args, "keys")
	for _, key := range keys {
		args = append(args, key)
	}
	if err := m.Cluster.members[m.From].Admin().Do(ctx, args...).Err(); err != nil {
		return fmt.Errorf("MIGRATE on server %d: %w", m.From, err)
	}
	return nil
}

// CarryAll moves every key of the slot, and leaves the slot marked as moving.
func (m Move) CarryAll(ctx context.Context) error {
	for {
		keys, err := m.Left(ctx)
		if err != nil || len(keys) == 0 {
			return err
		}
		if err := m.Carry(ctx, keys...); err != nil {
			return err
		}
	}
}

// Assign tells all the primaries that the slot is the target's.
func (m Move) Assign(ctx context.Context, primaries []int) error {
	// The target goes first, or a request could be sent back and forth between the two.
	err := m.setSlot(ctx, m.To, "node", m.To)
	for _, primary := range primaries {
		if err == nil && primary != m.To {
			err = m.setSlot(ctx, primary, "node", m.To)
		}
	}
	return err
}

func (m Move) setSlot(ctx context.Context, server int, state string, other int) error {
	if err := m.Cluster.members[server].Admin().Do(ctx, "cluster", "setslot", m.Slot, state, m.Cluster.ID(other)).Err(); err != nil {
		return fmt.Errorf("SETSLOT %d %s on server %d: %w", m.Slot, state, server, err)
	}
	return nil
}
