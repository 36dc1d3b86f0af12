package deploy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

const (
	migrateTimeout = 2 * time.Second
	migrateBatch   = 100
)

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
	if to < 0 || to >= len(c.servers) || slices.ContainsFunc(slots, func(slot int) bool { return slot < 0 || slot >= slotCount }) {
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
	ctx, cancel := context.WithTimeout(ctx, patience+linger)
	defer cancel()
	shards, err := c.shards(ctx)
	if err != nil {
		return err
	}
	to := shards[c.unfinished.shard].Primary
	sources := map[int]int{} // by slot
	for _, slot := range c.unfinished.slots {
		for _, shard := range shards {
			if shard.Owns(slot) && shard.Primary != to {
				sources[slot] = shard.Primary
			}
		}
	}
	for slot, from := range sources {
		if err := c.moveHalf(ctx, slot, from, to); err != nil {
			return err
		}
	}
	if err := sleep(ctx, linger); err != nil {
		return err
	}
	for _, slot := range c.unfinished.slots {
		if from, moving := sources[slot]; moving {
			if err := c.moveRest(ctx, slot, from, to); err != nil {
				return err
			}
		}
		if err := c.assign(ctx, slot, to, shards); err != nil {
			return err
		}
	}
	c.unfinished = nil
	return nil
}

func (c *cluster) moveHalf(ctx context.Context, slot, from, to int) error {
	if err := c.setSlot(ctx, to, slot, "importing", from); err != nil {
		return err
	}
	if err := c.setSlot(ctx, from, slot, "migrating", to); err != nil {
		return err
	}
	keys, err := c.servers[from].Admin().ClusterGetKeysInSlot(ctx, slot, migrateBatch).Result()
	if err != nil || len(keys) == 0 {
		return err
	}
	return c.migrate(ctx, keys[:(len(keys)+1)/2], from, to)
}

func (c *cluster) moveRest(ctx context.Context, slot, from, to int) error {
	for {
		keys, err := c.servers[from].Admin().ClusterGetKeysInSlot(ctx, slot, migrateBatch).Result()
		if err != nil || len(keys) == 0 {
			return err
		}
		if err := c.migrate(ctx, keys, from, to); err != nil {
			return err
		}
	}
}

// assign tells the new owner first, or a request could be sent back and forth between the two.
func (c *cluster) assign(ctx context.Context, slot, to int, shards []Shard) error {
	err := c.setSlot(ctx, to, slot, "node", to)
	for _, shard := range shards {
		if err == nil && shard.Primary != to {
			err = c.setSlot(ctx, shard.Primary, slot, "node", to)
		}
	}
	return err
}

func (c *cluster) setSlot(ctx context.Context, server, slot int, state string, other int) error {
	if err := c.servers[server].Admin().Do(ctx, "cluster", "setslot", slot, state, c.ids[other]).Err(); err != nil {
		return fmt.Errorf("SETSLOT %d %s on server %d: %w", slot, state, server, err)
	}
	return nil
}

// migrate replaces keys at the target, where a move that broke off may have left copies.
func (c *cluster) migrate(ctx context.Context, keys []string, from, to int) error {
	host, port := hostPort(c.servers[to])
	args := []any{"migrate", host, port, "", 0, migrateTimeout.Milliseconds(), "replace", "keys"}
	for _, key := range keys {
		args = append(args, key)
	}
	if err := c.servers[from].Admin().Do(ctx, args...).Err(); err != nil {
		return fmt.Errorf("MIGRATE on server %d: %w", from, err)
	}
	return nil
}
