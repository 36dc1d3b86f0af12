package redlock

import (
	"context"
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
	// Voters is the number of nodes that would count toward a new lock now.
	Voters int
	// Spare is the number of further failures that the set can take. It is negative
	// when there is no quorum.
	Spare int
}

// NodeHealth is the state of one node.
type NodeHealth struct {
	Node      string // its address, without credentials
	Reachable bool
	Err       error // why it is not reachable
	RoundTrip time.Duration
	Version   string
	Age       time.Duration // since the server started, to within a second
	// Young is set while the restart rule doubts the node, for the default TTL.
	Young    bool
	Warnings []Warning
}

// Warning is a flaw in a node's set-up. Its value is a short, stable word.
type Warning string

const (
	// WarnReplica is for a replica, which has no vote.
	WarnReplica Warning = "replica"
	// WarnDuplicate is for a server that is also an earlier node, and has one vote.
	WarnDuplicate Warning = "duplicate"
	// WarnEviction is for a server that may drop a lock when its memory is full.
	WarnEviction Warning = "eviction"
	// WarnFull is for a server that is out of memory, and has no vote on new locks.
	WarnFull Warning = "full"
	// WarnNoInfo is for a server that denies INFO. Locks work, but neither the
	// restart rule nor the other warnings can.
	WarnNoInfo Warning = "no-info"
)

// Health asks every node about itself. It waits for two node time-outs at most.
func (c *Client) Health(ctx context.Context) Health {
	var h Health
	rule := c.leases.Admission(&lease.Terms{TTL: c.options.defaults.ttl, MinHold: c.options.defaults.minHold}).RestartRule
	for _, checkup := range c.admin.Check(ctx, rule) {
		h.Nodes = append(h.Nodes, nodeHealth(checkup))
		if checkup.Votes {
			h.Voters++
		}
	}
	h.Majority = quorum.Majority(len(h.Nodes))
	h.Spare = h.Voters - h.Majority
	return h
}

func nodeHealth(c admin.Checkup) NodeHealth {
	h := NodeHealth{Node: c.Name, Reachable: c.Err == nil, Err: c.Err, RoundTrip: c.RoundTrip, Young: c.Young}
	if c.Err != nil {
		return h
	}
	if !c.Process.HasUptime {
		h.Warnings = []Warning{WarnNoInfo}
		return h
	}
	h.Version, h.Age = c.Process.Version, (c.Process.Uptime + time.Since(c.Process.Seen)).Truncate(time.Second)
	if c.Process.Replica {
		h.Warnings = append(h.Warnings, WarnReplica)
	}
	if c.Duplicate {
		h.Warnings = append(h.Warnings, WarnDuplicate)
	}
	if c.Process.Full {
		h.Warnings = append(h.Warnings, WarnFull)
	}
	if c.Process.Evicts {
		h.Warnings = append(h.Warnings, WarnEviction)
	}
	return h
}
