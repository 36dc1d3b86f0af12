package deploy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/goredlock/go-redlock/internal/testbed"
)

const migrateTimeout = 2 * time.Second

// move is some slots on their way to a shard.
type move struct {
	slots []int
	shard int
}

// MoveSlots gives slots of a settled Cluster to the primary with index to, by the
// steps of redis-cli. It waits for linger when half of each slot's keys have moved.
// Call Settle afterwards, which also finishes a move that a fault broke off.
func (d *Deployment) MoveSlots(ctx context.Context, slots []int, to int, linger time.Duration) error {
	c, ok := d.layout.(*cluster)
	if !ok {
		return fmt.Errorf("the deployment %q has no slots", d.Kind)
	}
	if to < 0 || to >= len(c.servers) || slices.ContainsFunc(slots, func(slot int) bool { return slot < 0 || slot >= testbed.SlotCount }) {
		return fmt.Errorf("cannot move slots %v to server %d: out of range", slots, to)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.unfinished != nil {
		return errors.New("an earlier move of slots is unfinished: call Settle first")
	}
	c.unfinished = &move{slots: slices.Compact(slices.Sorted(slices.Values(slots))), shard: to % shardCount}
	if err := c.finishMove(ctx, linger); err != nil {
		return fmt.Errorf("moving slots to server %d: %w", to, err)
	}
	return nil
}

// finishMove takes the unfinished move through all its steps, which can be repeated.
func (c *cluster) finishMove(ctx context.Context, linger time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, testbed.Patience+linger)
	defer cancel()
	shards, err := c.shards(ctx)
	if err != nil {
		return err
	}
	var primaries []int
	for _, shard := range shards {
		primaries = append(primaries, shard.Primary)
	}
	var moves []testbed.Move
	for _, slot := range c.unfinished.slots {
		to := primaries[c.unfinished.shard]
		m := testbed.Move{Cluster: c.Cluster, Slot: slot, From: to, To: to, Timeout: migrateTimeout, Replace: true}
		if owner := slices.IndexFunc(shards, func(s Shard) bool { return s.Owns(slot) }); owner >= 0 {
			m.From = primaries[owner]
		}
		moves = append(moves, m)
	}
	for _, m := range moves {
		if err := moveHalf(ctx, m); err != nil {
			return err
		}
	}
	if err := testbed.Sleep(ctx, linger); err != nil {
		return err
	}
	for _, m := range moves {
		if err := moveRest(ctx, m, primaries); err != nil {
			return err
		}
	}
	c.unfinished = nil
	return nil
}

func moveHalf(ctx context.Context, m testbed.Move) error {
	if m.From == m.To {
		return nil
	}
	if err := m.Begin(ctx); err != nil {
		return err
	}
	keys, err := m.Left(ctx)
	if err != nil || len(keys) == 0 {
		return err
	}
	return m.Carry(ctx, keys[:(len(keys)+1)/2]...)
}

// moveRest also assigns a slot that has arrived already, as some primaries may not have been told.
func moveRest(ctx context.Context, m testbed.Move, primaries []int) error {
	if m.From != m.To {
		if err := m.CarryAll(ctx); err != nil {
			return err
		}
	}
	return m.Assign(ctx, primaries)
}
