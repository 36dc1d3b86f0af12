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

	"github.com/goredlock/go-redlock/internal/lease"
	"github.com/goredlock/go-redlock/internal/node"
	"github.com/goredlock/go-redlock/internal/round"
	"github.com/goredlock/go-redlock/internal/transport"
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
	// Pause is what is left of a grace that a single attempt would wait out.
	Pause time.Duration

	fault error // the part of Refusal that time does not cure
}

// Check examines every node, and judges the round that a free lock would get.
func (c Client) Check(ctx context.Context, admission lease.Admission) []Checkup {
	checkups := make([]Checkup, len(c.Nodes.Nodes))
	var checks sync.WaitGroup
	for i, n := range c.Nodes.Nodes {
		checks.Go(func() { checkups[i] = c.examine(ctx, n) })
	}
	checks.Wait()

	now := c.Nodes.Now()
	for s := range answered(checkups) {
		s.Young = s.Process.Age(now) < admission.YoungFor
	}
	if !judge(checkups, admission, now) {
		judgeAfterGuessedGrace(checkups, admission, now)
	}
	return checkups
}

// judgeAfterGuessedGrace does as TryLock does: it tries again after a grace that may be for a
// failover long past. Otherwise a new client that cannot date the failover would never pass.
func judgeAfterGuessedGrace(checkups []Checkup, admission lease.Admission, now time.Time) {
	pauses, longest := make(map[*Shard]time.Duration), time.Duration(0)
	for s := range answered(checkups) {
		if notYet, ok := errors.AsType[*lease.NotYet](s.Refusal); ok && notYet.Guessed {
			pauses[s] = notYet.Until.Sub(now)
			longest = max(longest, pauses[s])
		}
	}
	if !judge(checkups, admission, now.Add(longest)) {
		judge(checkups, admission, now) // waiting would not help, so give the present causes
		return
	}
	for s, pause := range pauses {
		s.Pause = pause
	}
}

// judge fills in the votes of a round that is sent at a time, and reports whether it would be won.
func judge(checkups []Checkup, admission lease.Admission, sent time.Time) bool {
	peers := make([]*node.Process, len(checkups))
	for i := range checkups {
		peers[i] = checkups[i].Youngest().Process
	}
	for s := range answered(checkups) {
		// A bar that would outlast every grace is the one to tell first.
		lasting := admission.Bar(s.Process, peers, sent.Add(admission.YoungFor+time.Second))
		s.Refusal = cmp.Or(s.fault, lasting, admission.Bar(s.Process, peers, sent))
	}
	ballots := make([]quorum.Ballot, len(checkups))
	for i := range checkups {
		ballots[i] = checkups[i].ballot(sent)
		if twin := slices.IndexFunc(checkups[:i], checkups[i].sharesAServer); twin >= 0 {
			checkups[i].Duplicate, ballots[i].Server = true, ballots[twin].Server
		}
	}
	for i, votes := range admission.Voters(ballots) {
		checkups[i].Votes, checkups[i].Refusal = votes, nil
		if !votes && peers[i] != nil {
			checkups[i].Refusal = checkups[i].explain(checkups[:i], admission.YoungFor-ballots[i].Age)
		}
	}
	return admission.Result(ballots) == quorum.Won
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
		if s.Err == nil && (youngest.Err != nil || s.Process.Age(s.Process.Seen) < youngest.Process.Age(s.Process.Seen)) {
			youngest = s
		}
	}
	return youngest
}

func (c *Checkup) ballot(now time.Time) quorum.Ballot {
	b := quorum.Ballot{Vote: quorum.Yes}
	for _, s := range c.Shards {
		if err := cmp.Or(s.Err, s.Refusal); err != nil {
			b.Vote, b.Reached = quorum.Unknown, b.Reached || transport.Reached(err) || (s.Err == nil && !s.Process.Replica)
		}
	}
	round.Describe(&b, c.Youngest().Process, now)
	return b
}

func (c *Checkup) sharesAServer(other Checkup) bool {
	for _, s := range c.Shards {
		if s.Err == nil && s.Process.ID != "" && slices.ContainsFunc(other.Shards, func(o Shard) bool {
			return o.Err == nil && o.Process.ID == s.Process.ID
		}) {
			return true
		}
	}
	return false
}

// explain gives every cause of a node's having no vote, in one line.
func (c *Checkup) explain(earlier []Checkup, youthLeft time.Duration) (causes error) {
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
	return cmp.Or(causes, errors.New("it is young, and counts in "+youthLeft.Round(100*time.Millisecond).String()))
}
