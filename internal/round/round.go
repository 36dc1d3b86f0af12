// Package round sends one request to every node, and ends as soon as the verdict is
// certain. It waits for no slow node whose answer could not change that verdict.
//
// A round needs no time-out of its own, because a node answers every request within a
// bounded time, if only with Unknown.
package round

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/goredlock/go-redlock/internal/node"
	"github.com/goredlock/go-redlock/quorum"
	"github.com/goredlock/go-redlock/scripts"
)

// Voters is what a round needs of a [node.Set].
type Voters interface {
	Len() int
	Time() time.Time
	Name(node int) string
	Process(node int, key string) *node.Process
	Send(*node.Request)
	Patience() time.Duration
}

// Judge gives the verdict on the ballots so far, or Pending.
type Judge interface {
	Verdict([]quorum.Ballot) quorum.Vote
}

// Screener sees each answer first, even after the round has ended.
type Screener interface {
	// Screen returns an error to have the answer count as Unknown.
	Screen(part, node int, answer *node.Answer) error
}

// Held is the judge for a lock that we hold.
type Held struct{}

// Verdict implements [Judge].
func (Held) Verdict(ballots []quorum.Ballot) quorum.Vote { return quorum.Count(ballots).Verdict() }

// Grant is the judge for something new: a lock, a Resume or a token.
type Grant struct{}

// Verdict implements [Judge].
func (Grant) Verdict(ballots []quorum.Ballot) quorum.Vote { return quorum.Count(ballots).Grant() }

// Rules say how a round is run. Only Judge must be set.
type Rules struct {
	Judge    Judge
	Screener Screener
	// Impatient gives a split vote up as No when the nodes that would decide it are overdue.
	// A waiter can ask again, and its share of the lock holds up the others meanwhile.
	Impatient bool
	// Then is called once the round has ended. It must not block.
	Then func(*Round)
}

// Round has one part for each of a lock's names. Each needs a majority of its own.
type Round struct {
	// Sent was read before anything was queued, so no node can have acted earlier.
	Sent  time.Time
	Parts []Part

	set   Voters
	rules Rules
	done  chan struct{}
	ended atomic.Bool // done is closed, or about to be

	mu       sync.Mutex
	open     int // parts that have no verdict yet; zero once the round has ended
	patience *time.Timer

	// Room for the usual size of round, to save allocations.
	onePart       [1]Part
	fiveBallots   [5]quorum.Ballot
	fiveProcesses [5]*node.Process
}

// Part is the request about one name. The rest of it may be read once the round has ended.
type Part struct {
	node.Request
	// Verdict stays Pending if the caller left first.
	Verdict quorum.Vote
	Ballots []quorum.Ballot // one for each configured node

	round        *Round
	index, heard int
	processes    []*node.Process // behind the ballots
	details      []detail        // for each node; made when first needed
}

// detail is what a node said beside its vote.
type detail struct {
	reply scripts.Reply
	err   error
}

// New returns a round whose requests the caller is to fill in, before it calls Start.
func New(set Voters, parts int) *Round {
	r := &Round{Sent: set.Time(), set: set, open: parts, done: make(chan struct{})}
	nodes := set.Len()
	ballots, processes := r.fiveBallots[:], r.fiveProcesses[:]
	r.Parts = r.onePart[:]
	if parts > 1 || nodes > len(ballots) {
		r.Parts, ballots, processes = make([]Part, parts), make([]quorum.Ballot, parts*nodes), make([]*node.Process, parts*nodes)
	}
	for i := range r.Parts {
		p := &r.Parts[i]
		p.round, p.index, p.Listener = r, i, p
		p.Ballots, p.processes = ballots[i*nodes:][:nodes], processes[i*nodes:][:nodes]
	}
	return r
}

// Start sends every part to every node.
func (r *Round) Start(rules Rules) *Round {
	r.rules = rules
	for i := range r.Parts {
		p := &r.Parts[i]
		p.Sent = &r.Sent
		p.Encode()
		for j := range p.Ballots {
			p.describe(j, r.set.Process(j, p.Key))
		}
		r.set.Send(&p.Request)
	}
	return r
}

func (p *Part) describe(node int, process *node.Process) {
	if process != nil {
		p.processes[node], p.Ballots[node].Server = process, process.Process
	}
}

// Hear implements [node.Listener].
func (p *Part) Hear(i int, answer *node.Answer) {
	r := p.round
	if r.rules.Screener != nil {
		if err := r.rules.Screener.Screen(p.index, i, answer); err != nil {
			answer = &node.Answer{Vote: quorum.Unknown, Err: err, Process: answer.Process}
		}
	}
	if r.ended.Load() { // as it has for every answer after a majority's, so they are spared the mutex
		return
	}
	r.change(func() {
		if p.Verdict == quorum.Pending {
			p.record(i, answer)
			p.judge()
		}
	})
}

func (p *Part) record(i int, answer *node.Answer) {
	b, reply := &p.Ballots[i], &answer.Reply
	b.Vote = answer.Vote
	p.describe(i, answer.Process)
	p.heard++
	if answer.Err != nil || reply.Status > scripts.Granted || len(reply.Fields) > 0 {
		if p.details == nil {
			p.details = make([]detail, len(p.Ballots))
		}
		p.details[i] = detail{*reply, answer.Err}
	}
}

func (p *Part) judge() {
	r := p.round
	if quorum.Enough(len(p.Ballots)-p.heard, len(p.Ballots)) {
		return // nothing is certain while a majority has yet to answer
	}
	p.decide(r.rules.Judge.Verdict(p.Ballots))
	if r.rules.Impatient && r.patience == nil && p.isSplit() {
		r.patience = time.AfterFunc(r.set.Patience(), r.giveUpSplits)
	}
}

func (p *Part) decide(verdict quorum.Vote) {
	p.Verdict = verdict
	if verdict != quorum.Pending {
		p.round.open--
	}
}

func (p *Part) isSplit() bool {
	return p.Verdict == quorum.Pending && quorum.Count(p.Ballots).Answered()
}

func (r *Round) giveUpSplits() {
	r.change(func() {
		r.patience = nil
		for i := range r.Parts {
			if r.Parts[i].isSplit() {
				r.Parts[i].decide(quorum.No)
			}
		}
	})
}

// change is the only way to change a round. It does nothing to one that has ended.
func (r *Round) change(update func()) {
	r.mu.Lock()
	wasOpen := r.open > 0
	if wasOpen {
		update()
	}
	ended := wasOpen && r.open == 0
	if ended && r.patience != nil {
		r.patience.Stop()
	}
	r.mu.Unlock()
	if ended {
		r.ended.Store(true)
		close(r.done)
		if r.rules.Then != nil {
			r.rules.Then(r)
		}
	}
}

// Wait returns the round's verdict. If ctx ends or stop is closed first, it ends the
// round, and withdraws the undecided requests that have not yet been sent.
func (r *Round) Wait(ctx context.Context, stop <-chan struct{}) quorum.Vote {
	select {
	case <-r.done:
		return r.Worst().Verdict
	case <-ctx.Done():
	case <-stop:
	}
	r.change(func() {
		r.open = 0
		for i := range r.Parts {
			if r.Parts[i].Verdict == quorum.Pending {
				r.Parts[i].Withdraw()
			}
		}
	})
	return r.Worst().Verdict
}

// Linger gives the round a moment to end, and leaves it running if it does not.
func (r *Round) Linger(limit time.Duration, stop <-chan struct{}) {
	select {
	case <-r.done:
	case <-stop:
	case <-time.After(limit):
	}
}

// Worst returns the part whose verdict stands for the round, which is Yes only if all are.
func (r *Round) Worst() *Part {
	worst := &r.Parts[0]
	for i := range r.Parts {
		if r.Parts[i].Verdict != quorum.Yes && worst.Verdict != quorum.No {
			worst = &r.Parts[i]
		}
	}
	return worst
}
