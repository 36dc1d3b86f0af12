package redlock

import (
	"context"
	"slices"
	"time"

	"github.com/goredlock/go-redlock/internal/admin"
	"github.com/goredlock/go-redlock/internal/lease"
	"github.com/goredlock/go-redlock/quorum"
)

// Health is the state of a client's nodes at one moment.
type Health struct {
	Nodes []NodeHealth
	// Majority is the number of votes that a lock needs.
	Majority int
	// Voters is the number of nodes that would count toward a new lock now, or after a grace
	// that TryLock would wait out. Advice tells of such a grace.
	Voters int
	// Spare is the number of further failures that the set can take. It is negative
	// when there is no quorum.
	Spare int
	// Advice says what the set can survive, which setting would close what stays open, and what
	// could not be checked. It is for people: the wording may change, and none of it is a failure.
	Advice []string
}

// NodeHealth is the state of one node.
type NodeHealth struct {
	Node      string // its address, without credentials
	Reachable bool
	Err       error // why it is not reachable
	RoundTrip time.Duration
	Version   string
	Age       time.Duration // since the server started, to within a second
	// Young is set while the node is in its grace, for the default lock options.
	Young bool
	// Warnings includes those of a Cluster's shards.
	Warnings []Warning
	// Refusal is why a node that is reachable would not count toward a new lock now, or nil.
	// A Cluster counts only if all of its Shards do.
	Refusal error
	// Grace says why and for how long a new lock has to wait, if the node is in a grace that
	// TryLock would wait out. That is no Refusal.
	Grace error
	// Kind is empty where it is not known, as for a server that is down or denies INFO,
	// and for a Sentinel's own port.
	Kind NodeKind
	// Replicas is the number that are connected. For a Cluster it is the least of any shard.
	Replicas int
	// Shards has those of a Cluster's shards that can get the client's keys, each named by its
	// primary's address. The Cluster's own Age and RoundTrip are the worst of theirs. It is empty
	// if the Cluster does not show its slots to the client.
	Shards []NodeHealth
}

// NodeKind says what is behind a node's address. Its value is a short, stable word.
type NodeKind string

const (
	// NodePlain is a server on its own.
	NodePlain NodeKind = "plain"
	// NodeGroup is a server that has replicas, is one, or was promoted from one.
	NodeGroup NodeKind = "group"
	// NodeCluster is a Redis Cluster.
	NodeCluster NodeKind = "cluster"
)

// Warning is a flaw in a node's set-up. Its value is a short, stable word.
type Warning string

const (
	// WarnReplica is for a replica, which has no vote.
	WarnReplica Warning = "replica"
	// WarnDuplicate is for a server or Cluster that is also an earlier node, and has one vote.
	WarnDuplicate Warning = "duplicate"
	// WarnEviction is for a server that evicts keys when its memory is full, and grants no new lock while it does.
	WarnEviction Warning = "eviction"
	// WarnFull is for a server that is out of memory, and has no vote on new locks.
	WarnFull Warning = "full"
	// WarnNoInfo is for a server that denies INFO, or whose INFO would not show that it has
	// forgotten a lock. It has a vote only under [RestartOff] or [WithBestEffort].
	WarnNoInfo Warning = "no-info"
)

// Health asks every node about itself, and then takes, renews and releases a lock there, on
// each shard of a Cluster. That lock has a key of its own under the client's prefix. If an ACL
// denies the key, the node still counts, and Advice says that it is untested.
//
// It waits two node time-outs for a server to answer, and three more for that lock. A Cluster
// takes longer, as its shards must be found first.
func (c *Client) Health(ctx context.Context) Health {
	var h Health
	defaults := &c.options().defaults
	checkups := c.engine().Admin().Check(ctx, c.engine().Leases().Need(&lease.Terms{TTL: defaults.ttl, BestEffort: defaults.bestEffort}))
	for _, checkup := range checkups {
		h.Nodes = append(h.Nodes, nodeHealth(checkup))
		if checkup.Votes {
			h.Voters++
		}
	}
	h.Majority = quorum.Majority(len(h.Nodes))
	h.Spare = h.Voters - h.Majority
	h.Advice = admin.Advise(checkups, admin.Settings{
		Acks: c.options().acks, BestEffort: defaults.bestEffort, Durable: c.options().restart == RestartOff,
	})
	return h
}

func nodeHealth(c admin.Checkup) NodeHealth {
	h := shardHealth(c.Youngest())
	h.Node, h.Refusal = c.Name, c.Refusal
	if c.Cluster {
		h.Kind, h.Warnings = NodeCluster, nil
		for _, s := range c.Shards {
			shard := shardHealth(s)
			h.Warnings = append(h.Warnings, shard.Warnings...)
			if shard.Reachable {
				h.RoundTrip, h.Replicas = max(h.RoundTrip, shard.RoundTrip), min(h.Replicas, shard.Replicas)
			}
			h.Shards = append(h.Shards, shard)
		}
		// Without a map of the slots, the list would be only those that the client has come across.
		if slices.ContainsFunc(c.Shards, func(s admin.Shard) bool { return s.Primary == "" }) {
			h.Shards = nil
		}
	}
	if c.Duplicate {
		h.Warnings = append(h.Warnings, WarnDuplicate)
	}
	h.Warnings = inOrder(h.Warnings)
	return h
}

func shardHealth(s admin.Shard) NodeHealth {
	h := NodeHealth{Node: s.Primary, Reachable: s.Err == nil, Err: s.Err, RoundTrip: s.RoundTrip, Young: s.Young, Refusal: s.Refusal}
	if s.Err != nil {
		return h
	}
	if s.Grace != nil {
		h.Grace = s.Grace
	}
	p := s.Process
	h.Version, h.Replicas = p.Version, p.Replicas
	if p.HasUptime {
		h.Age = (p.Uptime + time.Since(p.Seen)).Truncate(time.Second)
	}
	switch {
	case p.Sentinel: // it is no node at all, as its Refusal says
	case p.InGroup():
		h.Kind = NodeGroup
	case p.HasUptime || p.Version != "":
		h.Kind = NodePlain
	}
	for warning, applies := range map[Warning]bool{WarnReplica: p.Replica, WarnFull: p.Full, WarnEviction: p.Evicts, WarnNoInfo: p.Undatable != nil && !p.Sentinel} {
		if applies {
			h.Warnings = append(h.Warnings, warning)
		}
	}
	h.Warnings = inOrder(h.Warnings)
	return h
}

// inOrder returns each of the warnings once, in a fixed order.
func inOrder(warnings []Warning) (ordered []Warning) {
	for _, warning := range []Warning{WarnReplica, WarnDuplicate, WarnFull, WarnEviction, WarnNoInfo} {
		if slices.Contains(warnings, warning) {
			ordered = append(ordered, warning)
		}
	}
	return ordered
}
