package engine

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/goredlock/go-redlock/internal/engine/node"
	"github.com/goredlock/go-redlock/quorum"
	"github.com/goredlock/go-redlock/scripts"
)

// verdict is how a round ended.
type verdict uint8

const (
	open      verdict = iota // not yet, or the caller left first
	granted                  // a majority said yes
	refused                  // a majority answered, and the lock is not ours
	unreached                // too few answered to tell
)

// counting is how a round comes to its verdict.
type counting uint8

const (
	countHeld counting = iota // see judgeHeld
	countNew                  // see judgeNew
	countAll                  // hear every node, and then as countHeld
)

// round is one request to every node. It ends as soon as its verdict is certain.
// It needs no timer, as a node answers every request within a bounded time.
type round struct {
	node.Request
	engine *Engine
	sent   time.Time // read before anything is queued
	count  counting
	rule   quorum.RestartRule // for countNew
	// impatient ends a split vote as refused when the nodes that would decide it are
	// overdue. A waiter can ask again, and its part of the lock holds up the line.
	impatient bool
	// upBy, if set, takes the vote from a yes of a server that may have started later.
	upBy time.Time
	// part, if set, is told each answer, even after the end.
	part *part
	done chan struct{}

	// The rest is guarded by mu until the round has ended, and then fixed.
	mu       sync.Mutex
	ended    bool
	patience *time.Timer
	next     func() // see rounds.then
	verdict  verdict
	heard    int
	ballots  []quorum.Ballot
	details  []detail // made when first needed
}

// detail is what a node said beside its vote.
type detail struct {
	scripts.Reply
	err error
}

func hasDetail(r *scripts.Reply) bool {
	return r.Status > scripts.Granted || r.Text != "" || r.Number != 0 || r.Wait != 0
}

// start sends the round's request to every node.
func (r *round) start() *round {
	nodes := r.engine.set.Nodes
	r.Listener, r.done = r, make(chan struct{})
	r.ballots = make([]quorum.Ballot, len(nodes))
	if r.count == countNew {
		for i, n := range nodes {
			describe(&r.ballots[i], n.Server(), r.sent)
		}
	}
	for _, n := range nodes {
		n.Send(&r.Request)
	}
	return r
}

// describe fills in what is known of the server behind a ballot.
func describe(b *quorum.Ballot, server *node.Server, at time.Time) {
	if server == nil {
		return
	}
	b.Server, b.Age, b.AgeKnown = server.ID, at.Sub(server.Started), true
	if server.ID == "" { // INFO is denied, and locks are to work all the same
		b.Age = math.MaxInt64 / 2
	}
}

// Hear implements [node.Listener].
func (r *round) Hear(i int, answer node.Answer) {
	if r.part != nil {
		r.part.note(i, &answer)
	}
	if answer.Vote == quorum.Yes && !r.upBy.IsZero() && answer.Server.UpBy.After(r.upBy) {
		answer.Vote, answer.Err = quorum.Unknown, errRestarted
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ended {
		return
	}
	b := &r.ballots[i]
	b.Vote, b.Reached = answer.Vote, answer.Reached
	describe(b, answer.Server, r.sent)
	if r.count == countAll || answer.Err != nil || hasDetail(&answer.Reply) {
		if r.details == nil {
			r.details = make([]detail, len(r.ballots))
		}
		r.details[i] = detail{answer.Reply, answer.Err}
	}
	// No verdict comes from fewer answers than it takes to lose.
	if r.heard++; r.heard <= len(r.ballots)-quorum.Majority(len(r.ballots)) {
		return
	}
	tally := quorum.Count(r.ballots)
	if verdict := r.judge(tally); verdict != open {
		r.end(verdict)
	} else if r.impatient && r.patience == nil && tally.No > 0 && tally.Yes+tally.No >= quorum.Majority(len(r.ballots)) {
		r.patience = time.AfterFunc(r.engine.patience(), r.giveUp)
	}
}

// end needs r.mu.
func (r *round) end(verdict verdict) {
	if r.patience != nil {
		r.patience.Stop()
	}
	if !r.ended {
		r.ended, r.verdict = true, verdict
		close(r.done)
		if r.next != nil {
			r.next()
		}
	}
}

func (r *round) giveUp() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.end(refused)
}

// patience is how long a node that is in order could still take to answer.
func (e *Engine) patience() time.Duration {
	var slowest time.Duration
	for _, n := range e.set.Nodes {
		slowest = max(slowest, n.RoundTrip())
	}
	return 20*time.Millisecond + 3*slowest
}

func (r *round) judge(tally quorum.Tally) verdict {
	switch {
	case r.count == countNew:
		return judgeNew(tally, r.rule.Result(r.ballots), len(r.ballots))
	case r.count == countAll && tally.Pending > 0:
		return open
	default:
		return judgeHeld(tally, len(r.ballots))
	}
}

// judgeNew ends a round for a new lock or token. One that is lost goes on until it is
// also certain why: for a rival, or for want of nodes.
func judgeNew(t quorum.Tally, result quorum.Result, nodes int) verdict {
	majority := quorum.Majority(nodes)
	switch {
	case result == quorum.Won:
		return granted
	case result == quorum.Undecided:
		return open
	case t.No > 0 && t.Yes+t.No >= majority:
		return refused
	case t.Pending == 0 || t.Yes+t.No+t.Pending < majority:
		return unreached
	default:
		return open
	}
}

// judgeHeld ends a round about a lock that we believe to hold. It is refused only
// if no majority can have our value.
func judgeHeld(t quorum.Tally, nodes int) verdict {
	majority := quorum.Majority(nodes)
	switch {
	case t.Yes >= majority:
		return granted
	case nodes-t.No < majority:
		return refused
	case t.Yes+t.Pending >= majority || nodes-t.No-t.Pending < majority:
		return open
	default:
		return unreached
	}
}

// wait returns the verdict, or open if ctx ends or stop is closed first.
func (r *round) wait(ctx context.Context, stop <-chan struct{}) verdict {
	select {
	case <-r.done:
		return r.verdict
	case <-ctx.Done():
	case <-stop:
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.end(open)
	return r.verdict
}

// The methods below are for a round that has been waited for.

// excepted reports whether a round was granted only by the restart rule's exception.
func (r *round) excepted() bool {
	strict := quorum.RestartRule{YoungFor: r.rule.YoungFor, Strict: true}
	return slices.ContainsFunc(r.ballots, strict.Young) && strict.Result(r.ballots) != quorum.Won
}

func (r *round) detail(i int) detail {
	if r.details == nil {
		return detail{}
	}
	return r.details[i]
}

// explain wraps a reason with each node's outcome.
func (r *round) explain(reason error) error {
	outcomes := make([]quorum.Outcome, len(r.ballots))
	for i, b := range r.ballots {
		o := quorum.Outcome{Node: r.engine.set.Nodes[i].Name(), Vote: b.Vote, Err: r.detail(i).err}
		switch {
		case quorum.Duplicate(r.ballots, i):
			o.Vote, o.Err = quorum.Unknown, r.duplicateOf(i)
		case b.Vote == quorum.Yes && r.rule.Young(b):
			o.Err = fmt.Errorf("yes, but it is young: it started %v ago, and counts after %v",
				max(b.Age, 0).Round(time.Second), r.rule.YoungFor.Round(time.Second))
		}
		outcomes[i] = o
	}
	return fmt.Errorf("%w (%w)", reason, &quorum.Error{Nodes: outcomes})
}

func (r *round) duplicateOf(i int) error {
	others := slices.Clone(r.ballots)
	others[i].Server = ""
	j := slices.IndexFunc(others, func(b quorum.Ballot) bool { return b.Server == r.ballots[i].Server })
	return errors.New("is the same server as " + r.engine.set.Nodes[j].Name() + ", and has no second vote")
}
