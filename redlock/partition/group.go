package partition

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/goredlock/go-redlock/internal/core"
	"github.com/goredlock/go-redlock/internal/format"
	"github.com/goredlock/go-redlock/internal/lease"
	"github.com/goredlock/go-redlock/internal/round"
	"github.com/goredlock/go-redlock/quorum"
	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/scripts"
)

var (
	//go:embed members.lua
	membersSource string
	//go:embed parts.lua
	partsSource string

	membersScript, partsScript = scripts.New(membersSource), scripts.New(partsSource)
)

// group is what the nodes have of one partition. Its locks' names share a hash tag, so that a
// Cluster keeps them together and one call can read them all.
type group struct {
	engine  *core.Client
	name    string
	n       int
	members string // the name of their lock
}

func newGroup(c *redlock.Client, name string, n int) (group, error) {
	g := group{engine: (*core.Client)(c), name: name, n: n, members: "{" + name + "}/members"}
	switch {
	case c == nil:
		return g, invalid(errors.New("the client is nil"))
	case n < 1 || n > maxParts:
		return g, invalid(fmt.Errorf("there are %d parts, and there must be from 1 to %d", n, maxParts))
	case strings.ContainsAny(name, "{}"):
		return g, invalid(errors.New("the name has a brace"))
	}
	if err := cmp.Or(g.engine.CheckName(name), g.engine.CheckName(g.members)); err != nil {
		return g, invalid(err)
	}
	return g, nil
}

func (g group) lockOf(part int) string { return "{" + g.name + "}/" + strconv.Itoa(part) }

func (g group) kind() format.Kind { return format.Kind(leastPermits + g.n) }

// share returns the number of parts of the member that has so many before it. When a member joins, no
// other's share grows, and when one leaves, none shrinks. So only the parts move that have to.
func share(n, members, before int) int { return (n - before + members - 1) / members }

// standing is a member's place among the others.
type standing struct {
	// The nodes can differ on its share for a moment. It takes parts up to the least, and gives up
	// those beyond the most.
	least, most int
	// offset is the fraction of the members that are before it.
	offset float64
}

// standingOf reports false unless a majority has the member's permit.
func (g group) standingOf(ctx context.Context, permit *lease.Lease) (s standing, known bool) {
	key := g.engine.Key(g.members)
	value, _ := format.ParseValue(permit.Value())
	answers, _ := g.engine.Ask(ctx, key, membersScript.With([]string{scripts.SideKey(key, "holders")}, value.Slot), round.Held{})
	s.least = g.n
	for reply := range answers.Replies(quorum.Yes) {
		members, before := int(reply.Fields.Int(0)), int(reply.Fields.Int(1))
		own := share(g.n, members, before)
		s = standing{min(s.least, own), max(s.most, own), float64(before) / float64(members)}
	}
	return s, answers.Verdict == quorum.Yes
}

func (g group) readParts(ctx context.Context, values bool, judge round.Judge) (*round.Part, error) {
	keys := make([]string, g.n)
	for part := range keys {
		keys[part] = g.engine.Key(g.lockOf(part))
	}
	return g.engine.Ask(ctx, keys[0], partsScript.With(keys, values), judge)
}

// free returns the parts that a majority has no lock for, or none in an outage.
func (g group) free(ctx context.Context) (parts []int) {
	answers, _ := g.readParts(ctx, false, round.Everyone{})
	nodes := make([]int, g.n)
	for reply := range answers.Replies(quorum.Yes) {
		for part, state := range []byte(reply.Fields.Text(0)) {
			if state == '.' {
				nodes[part]++
			}
		}
	}
	for part, count := range nodes {
		if quorum.Enough(count, len(answers.Ballots)) {
			parts = append(parts, part)
		}
	}
	return parts
}

func (g group) owners(ctx context.Context) ([]string, error) {
	answers, err := g.readParts(ctx, true, round.Everyone{})
	if err != nil {
		return nil, err
	}
	labels, copies := make([]string, g.n), make(map[string]int)
	for reply := range answers.Replies(quorum.Yes) {
		for part := range labels {
			text := reply.Fields.Text(part)
			copies[text]++
			if value, ours := format.ParseValue(text); ours && !value.StandIn && quorum.Enough(copies[text], len(answers.Ballots)) {
				labels[part] = value.Label
			}
		}
	}
	return labels, nil
}
