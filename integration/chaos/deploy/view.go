package deploy

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// view is what one member believes about its Cluster.
type view struct {
	shards []Shard
	epochs [shardCount]string // of each shard's claim to its slots
	doubts []string           // the lines about members that may be failing
}

// viewOf reads a member's CLUSTER NODES. It fails unless that shows a primary and a
// replica in each shard.
func (c *cluster) viewOf(ctx context.Context, member int) (view, error) {
	text, err := c.servers[member].Admin().ClusterNodes(ctx).Result()
	if err != nil {
		return view{}, fmt.Errorf("server %d: %w", member, err)
	}
	v := view{shards: make([]Shard, shardCount)}
	primaries := 0
	for line := range strings.Lines(text) {
		fields := strings.Fields(line)
		id, flags, follows, pingSent, epoch, link, slots := fields[0], fields[2], fields[3], fields[4], fields[6], fields[7], fields[8:]
		i := slices.Index(c.ids, id)
		if i < 0 {
			return view{}, fmt.Errorf("server %d is still meeting %s", member, fields[1])
		}
		if !strings.Contains(flags, "myself") && (strings.Contains(flags, "fail") || pingSent != "0" || link != "connected") {
			v.doubts = append(v.doubts, line)
		}
		shard := &v.shards[i%shardCount]
		if follows != "-" {
			shard.Replicas = append(shard.Replicas, i)
			continue
		}
		primaries++
		shard.Primary, v.epochs[i%shardCount] = i, epoch
		if shard.Slots, err = parseSlots(slots); err != nil {
			return view{}, err
		}
	}
	if primaries != shardCount || slices.ContainsFunc(v.shards, func(s Shard) bool { return len(s.Replicas) != 1 }) {
		return view{}, fmt.Errorf("server %d does not see a primary and a replica in each shard:\n%s", member, text)
	}
	return v, nil
}

// parseSlots reads fields such as "0-99" and "200". It skips the marks of moving slots.
func parseSlots(fields []string) (ranges []SlotRange, err error) {
	for _, field := range fields {
		if strings.HasPrefix(field, "[") {
			continue
		}
		ends := strings.Split(field, "-")
		var r SlotRange
		if r.From, err = strconv.Atoi(ends[0]); err != nil {
			return nil, err
		}
		if r.To, err = strconv.Atoi(ends[len(ends)-1]); err != nil {
			return nil, err
		}
		ranges = append(ranges, r)
	}
	return ranges, nil
}

// Owns reports whether a slot belongs to the shard.
func (s Shard) Owns(slot int) bool {
	return slices.ContainsFunc(s.Slots, func(r SlotRange) bool { return r.From <= slot && slot <= r.To })
}
