package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"
	"time"

	"github.com/goredlock/go-redlock/internal/node"
	"github.com/goredlock/go-redlock/internal/reign"
	"github.com/goredlock/go-redlock/quorum"
)

// Checkup is one node's part of a health report.
type Checkup struct {
	Name    string
	Cluster bool
	// Shards is never empty. Whatever is not a Cluster has one.
	Shards    []Shard
	Duplicate bool
	// Votes says whether the node's yes would count toward a new lock now, whatever its name.
	Votes bool
	// Refusal is why it would not, if any shard answered.
	Refusal error
}

// Shard is what was found on one primary.
type Shard struct {
	Primary   string        // its address, if a map of slots gave one
	Process   *node.Process // nil if Err is set
	RoundTrip time.Duration
	Err       error
	Young     bool
	// Refusal is why it would grant no lock now, though it answered.
	Refusal error
	// Untested is set if an ACL denied the probe's key.
	Untested bool
	// Grace is set if it is in one that a single attempt would wait out.
	Grace *reign.Grace

	fault error // the part of Refusal that time does not cure
}

// Check examines every node, and judges the round that a free lock would get.
func (c Client) Check(ctx context.Context, need *reign.Need) []Checkup {
	checkups := make([]Checkup, len(c.Nodes.Nodes))
	var checks sync.WaitGroup
	for i, n := range c.Nodes.Nodes {
		checks.Go(func() { checkups[i] = c.examine(ctx, n) })
	}
	checks.Wait()

	for s := range answered(checkups) {
		seen := s.Process.Seen
		s.Young = need.InGrace(&s.Process.Reign, seen) && !s.Process.Reign.Pending
		s.Refusal = cmp.Or(s.fault, c.Nodes.Bar(need, s.Process, seen, seen))
	}
	if !countVotes(checkups) {
		countAfterFoundGrace(checkups)
	}
	return checkups
}

// countAfterFoundGrace does as TryLock does, and waits out a grace that the client found on
// connecting. Otherwise no check of servers that have just been set up would pass.
func countAfterFoundGrace(checkups []Checkup) {
	graces := make(map[*Shard]*reign.Grace)
	for s := range answered(checkups) {
		if grace, ok := errors.AsType[*reign.Grace](s.Refusal); ok && grace.Found() && grace.Cause != reign.Evicted {
			graces[s], s.Grace, s.Refusal = grace, grace, nil
		}
	}
	if countVotes(checkups) {
		return
	}
	for s, grace := range graces { // waiting would not help, so give the present causes
		s.Grace, s.Refusal = nil, grace
	}
	countVotes(checkups)
}

// countVotes fills in each node's vote, and reports whether they make a majority.
func countVotes(checkups []Checkup) bool {
	votes := 0
	for i := range checkups {
		c := &checkups[i]
		c.Duplicate = slices.ContainsFunc(checkups[:i], c.sharesAServer)
		refusal := c.explain(checkups[:i])
		if c.Votes = refusal == nil; c.Votes {
			votes++
		}
		if c.Refusal = nil; c.Youngest().Err == nil {
			c.Refusal = refusal
		}
	}
	return quorum.Enough(votes, len(checkups))
}

// answered yields every shard that said who it is.
func answered(checkups []Checkup) iter.Seq[*Shard] {
	return func(yield func(*Shard) bool) {
		for _, c := range checkups {
			for i := range c.Shards {
				if c.Shards[i].Err == nil && !yield(&c.Shards[i]) {
					return
				}
			}
		}
	}
}

// Youngest returns the shard that stands for the node: the youngest that answered, if any did.
func (c *Checkup) Youngest() Shard {
	youngest := c.Shards[0]
	for _, s := range c.Shards {
		if s.Err == nil && (youngest.Err != nil || s.Process.Reign.Since().After(youngest.Process.Reign.Since())) {
			youngest = s
		}
	}
	return youngest
}

func (c *Checkup) sharesAServer(other Checkup) bool {
	for _, s := range c.Shards {
		if s.Err == nil && s.Process.Process != "" && slices.ContainsFunc(other.Shards, func(o Shard) bool {
			return o.Err == nil && o.Process.Process == s.Process.Process
		}) {
			return true
		}
	}
	return false
}

// explain gives every cause of a node's having no vote, in one line, or nil.
func (c *Checkup) explain(earlier []Checkup) (causes error) {
	add := func(cause error) {
		if causes != nil {
			cause = fmt.Errorf("%w; %w", causes, cause)
		}
		causes = cause
	}
	if c.Duplicate {
		what := "server"
		if c.Cluster {
			what = "Cluster"
		}
		add(fmt.Errorf("it is the same %s as %s", what, earlier[slices.IndexFunc(earlier, c.sharesAServer)].Name))
	}
	for _, s := range c.Shards {
		if err := cmp.Or(s.Err, s.Refusal); err != nil && c.Cluster && s.Primary != "" {
			add(fmt.Errorf("shard %s: %w", s.Primary, err))
		} else if err != nil {
			add(err)
		}
	}
	return causes
}
