package redlock

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/goredlock/go-redlock/internal/core"
	"github.com/goredlock/go-redlock/internal/format"
	"github.com/goredlock/go-redlock/internal/round"
	"github.com/goredlock/go-redlock/quorum"
	"github.com/goredlock/go-redlock/scripts"
)

// State sums up what the nodes have under a name.
type State string

const (
	// StateFree means that a majority has nothing.
	StateFree State = "free"
	// StateHeld means that a majority has the same hold.
	StateHeld State = "held"
	// StateSplit means neither: rivals are settling a vote, or too few of a hold's
	// nodes answered.
	StateSplit State = "split"
)

// Kind is the kind of a [Hold], or of the lock that [Settings] describes.
type Kind string

// The kinds of hold.
const (
	KindExclusive Kind = "exclusive"
	KindShared    Kind = "shared"
	KindPermit    Kind = "permit"
	KindReserved  Kind = "reserved" // by nobody: for a minimum hold, the first in line, or a holder that was forced out
	KindForeign   Kind = "foreign"  // by another library, or any other key of that name
)

// Hold is one holder's claim to a name.
type Hold struct {
	Name string
	// ID tells this hold from every other. It is empty if the hold cannot be released
	// by force: a reservation that is no minimum hold, or a key that is not a string.
	ID    string
	Kind  Kind
	Label string // see WithLabel
	// Remaining is the time that it lasts without a renewal, negative for ever.
	Remaining time.Duration
	// Since is when the hold began, by its holder's clock. It is zero if the holder does not tell,
	// as an older version or another library does not.
	Since time.Time
}

// Waiter is one client in a lock's line. Label and Since are those of its first caller, and are
// zero for a client of an older version.
type Waiter struct {
	Label string
	Since time.Time // by its own clock
	// Callers is how many of its goroutines wait. It can be half a second out of date.
	Callers int
}

// Status is what [Client.Inspect] saw.
type Status struct {
	Name    string
	State   State
	Holds   []Hold // those that a majority has
	Waiting int    // clients in the line
	Nodes   []NodeStatus
	// Waiters has those of the first 1,000 that a majority has, in their order.
	Waiters []Waiter
	// Permits is the number that there are, if the holds are permits.
	Permits int
}

// NodeStatus is one node's part of a [Status].
type NodeStatus struct {
	Node    string
	Err     error
	Holds   []Hold
	Waiting int
}

// Inspect looks at a lock on every node, without taking it. What it saw may have
// changed by the time that it returns. With [ErrNoQuorum], Nodes is still filled in.
func (c *Client) Inspect(ctx context.Context, name string) (Status, error) {
	if err := c.engine().CheckName(name); err != nil {
		return Status{}, usageError(err)
	}
	key := c.engine().Key(name)
	answers, err := c.engine().Ask(ctx, key, scripts.Inspect{Key: key}, round.Everyone{})
	status, places, groups, nodes := Status{Name: name}, make(map[string]int), make(map[string]int), len(answers.Ballots)
	var line []scripts.Waiter // the longest
	for i, ballot := range answers.Ballots {
		reply, failure := answers.Reply(i)
		if ballot.Vote == quorum.Pending {
			failure = ctx.Err()
		}
		found := scripts.ReadInspect(reply)
		n := NodeStatus{Node: c.engine().Nodes().Name(i), Err: failure, Waiting: found.Waiting}
		for _, holder := range found.Holders {
			n.Holds = append(n.Holds, newHold(name, holder))
		}
		for _, w := range found.Waiters {
			places[w.Place]++
		}
		if len(found.Waiters) > len(line) {
			line = found.Waiters
		}
		groups[found.Group]++
		if quorum.Enough(groups[found.Group], nodes) {
			status.Permits = format.PermitsOf(found.Group)
		}
		status.Nodes = append(status.Nodes, n)
	}
	for _, w := range line {
		if label, since := format.ParsePlace(w.Place); quorum.Enough(places[w.Place], nodes) {
			status.Waiters = append(status.Waiters, Waiter{label, since, w.Callers})
		}
	}
	if err != nil {
		return status, fmt.Errorf("redlock: inspecting %q: %w", name, err)
	}
	status.sumUp()
	return status, nil
}

func newHold(name string, holder scripts.Holder) Hold {
	h := Hold{Name: name, ID: holder.Value, Kind: KindForeign, Remaining: holder.Left}
	began, isMinHold := strings.CutPrefix(holder.Value, format.MinHold)
	value, ours := format.ParseValue(began)
	h.Since = value.Since
	switch {
	case isMinHold:
		h.Kind, h.Label = KindReserved, value.Label
	case holder.Value == format.Reserved:
		h.ID, h.Kind = "", KindReserved
	case holder.Value == format.OtherType:
		h.ID = ""
	case !ours:
	case value.StandIn:
		h.ID, h.Kind, h.Label = "", KindReserved, value.Label
	case value.Shared:
		h.Kind, h.Label = KindShared, value.Label
	case value.Slot >= 0:
		h.Kind, h.Label = KindPermit, value.Label
	default:
		h.Kind, h.Label = KindExclusive, value.Label
	}
	return h
}

// sumUp gives each figure as a majority of the nodes has it, at least.
func (s *Status) sumUp() {
	nodes, empty := len(s.Nodes), 0
	var waiting []int
	copies := make(map[Hold][]time.Duration)
	for _, n := range s.Nodes {
		if n.Err == nil && len(n.Holds) == 0 {
			empty++
		}
		waiting = append(waiting, n.Waiting)
		for _, h := range n.Holds {
			left := h.Remaining
			h.Remaining = 0
			copies[h] = append(copies[h], left)
		}
	}
	for _, h := range slices.SortedFunc(maps.Keys(copies), func(a, b Hold) int { return cmp.Compare(a.ID, b.ID) }) {
		if left := copies[h]; quorum.Enough(len(left), nodes) {
			h.Remaining = quorum.Backed(left, nodes)
			s.Holds = append(s.Holds, h)
		}
	}
	s.Waiting = quorum.Backed(waiting, nodes)
	switch {
	case len(s.Holds) > 0:
		s.State = StateHeld
	case quorum.Enough(empty, nodes):
		s.State = StateFree
	default:
		s.State = StateSplit
	}
}

// List returns the sorted names, of those that start with prefix, under which a
// node has a hold or reservation of this library. It uses SCAN, which visits every
// key of a server.
func (c *Client) List(ctx context.Context, prefix string) ([]string, error) {
	if len(prefix) > core.MaxNameBytes {
		return nil, usageError(fmt.Errorf("the prefix has %d bytes, and a name has at most %d", len(prefix), core.MaxNameBytes))
	}
	names, err := c.engine().Admin().List(ctx, prefix)
	if err != nil {
		return nil, fmt.Errorf("redlock: listing: %w", err)
	}
	return names, nil
}

// ForceRelease frees a hold that [Client.Inspect] returned. If that hold has ended
// it does nothing, whoever has the name by now.
//
// The old holder learns of it at its next renewal, with [ErrForced]. So the name stays
// closed until that one has unlocked, or for its horizon if it does not. Another
// library's key is deleted at once. A minimum hold is cancelled, whether its holder still has
// the lock or has let go.
func (c *Client) ForceRelease(ctx context.Context, hold Hold) error {
	err := c.engine().CheckName(hold.Name)
	value, onlyMinHold := strings.CutPrefix(hold.ID, format.MinHold)
	if hold.ID == "" || hold.ID == format.OtherType || strings.HasPrefix(value, format.Prefix+"-") {
		err = errors.New("the hold has no ID: it is a reservation or a key of another type, or did not come from Inspect")
	}
	if err != nil {
		return usageError(err)
	}
	if !onlyMinHold {
		err = c.engine().Admin().Revoke(ctx, hold.Name, hold.ID, min(max(hold.Remaining, 0), core.MaxDuration))
	}
	if err == nil {
		err = c.engine().Leases().CancelMinHold(ctx, hold.Name, value, onlyMinHold)
	}
	if err != nil {
		return fmt.Errorf("%w: %q: %w", ErrUnconfirmed, hold.Name, err)
	}
	return nil
}
