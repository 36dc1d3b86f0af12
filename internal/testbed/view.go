package testbed

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// entry is a line of CLUSTER NODES.
type entry struct {
	id, busPort string
	myself      bool
	follows     string // the id of its primary, or "" if it is one
	epoch       string // of its claim to its slots
	doubted     bool   // it may be failing
	slots       []SlotRange
}

func parseEntry(line string) (e entry, err error) {
	fields := strings.Fields(line)
	if len(fields) < 8 {
		return entry{}, fmt.Errorf("CLUSTER NODES has the line %q", line)
	}
	addr, flags, follows, pingSent, link := fields[1], fields[2], fields[3], fields[4], fields[7]
	e = entry{id: fields[0], epoch: fields[6], myself: strings.Contains(flags, "myself"), follows: strings.TrimPrefix(follows, "-")}
	addr, _, _ = strings.Cut(addr, ",") // ip:port@busPort,hostname
	_, e.busPort, _ = strings.Cut(addr, "@")
	e.doubted = !e.myself && (strings.Contains(flags, "fail") || pingSent != "0" || link != "connected")
	e.slots, err = parseSlots(fields[8:])
	return e, err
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

func entriesOf(ctx context.Context, s Server) (entries []entry, err error) {
	text, err := s.Admin().ClusterNodes(ctx).Result()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.Announced(), err)
	}
	for line := range strings.Lines(text) {
		e, err := parseEntry(line)
		if err != nil {
			return nil, err
		}
		entries = append(entries, e)
	}
	return entries, nil
}

// ownEntry asks a server that has met no other.
func ownEntry(ctx context.Context, s Server) (entry, error) {
	entries, err := entriesOf(ctx, s)
	if err != nil {
		return entry{}, err
	}
	if len(entries) != 1 {
		return entry{}, fmt.Errorf("%s is in a Cluster already", s.Announced())
	}
	return entries[0], nil
}

// view is what one member believes about its Cluster.
type view struct {
	shards []Shard
	epochs []string // by shard
	doubts []int    // the members that may be failing
}

func (c *Cluster) viewOf(ctx context.Context, server int) (view, error) {
	entries, err := entriesOf(ctx, c.members[server])
	if err != nil {
		return view{}, err
	}
	v, err := c.view(entries)
	if err != nil {
		return view{}, fmt.Errorf("server %d: %w", server, err)
	}
	return v, nil
}

// view fails unless the entries show every member, and each shard as one primary that the rest of it follows.
func (c *Cluster) view(entries []entry) (view, error) {
	byID := map[string]entry{}
	for _, e := range entries {
		byID[e.id] = e
	}
	unknown := func(m member) bool { return byID[m.id].id == "" }
	if len(entries) != len(c.members) || slices.ContainsFunc(c.members, unknown) {
		return view{}, fmt.Errorf("it is still meeting the others: %+v", entries)
	}
	v := view{shards: make([]Shard, c.shardCount), epochs: make([]string, c.shardCount)}
	for i, m := range c.members {
		e, shard := byID[m.id], &v.shards[m.shard]
		if e.doubted {
			v.doubts = append(v.doubts, i)
		}
		if e.follows == "" {
			shard.Primary, shard.Slots, v.epochs[m.shard] = i, e.slots, e.epoch
		} else {
			shard.Replicas = append(shard.Replicas, i)
		}
	}
	for i, m := range c.members {
		primary := v.shards[m.shard].Primary
		inPlace := i == primary || byID[m.id].follows == c.members[primary].id
		if !inPlace || v.epochs[m.shard] == "" {
			return view{}, fmt.Errorf("it does not see shard %d as one primary and its replicas: %+v", m.shard, entries)
		}
	}
	return v, nil
}
