package admin

import (
	"context"
	"errors"
	"time"

	"github.com/goredlock/go-redlock/internal/errs"
	"github.com/goredlock/go-redlock/internal/format"
	"github.com/goredlock/go-redlock/internal/round"
	"github.com/goredlock/go-redlock/quorum"
	"github.com/goredlock/go-redlock/scripts"
)

// ErrOvertaken is returned for a look that was given up because news came.
var ErrOvertaken = errors.New("the look is out of date")

// Sight is what one look for a leader found, with an element for each node.
type Sight []glimpse

// glimpse is what one node has of a leader.
type glimpse struct {
	answered bool
	server   string        // the process, if it is known
	value    string        // of an exclusive hold of ours, or empty
	left     time.Duration // of that hold
	record   format.Term
	mark     int64
}

// Look asks the nodes who leads. It returns a sight with [errs.ErrNoQuorum] too.
//
// If the first majority to answer disagrees, it waits for the slower nodes, but only until
// there is news: a silent node must not delay the next look.
func (c Client) Look(ctx context.Context, name string, news <-chan struct{}) (Sight, error) {
	key := c.Prefix + name
	r := c.newRound(key, scripts.Leader{Key: key})
	l := &look{part: &r.Parts[0], heard: make(chan struct{}, 1)}
	defer l.part.Withdraw()
	done := make(chan struct{})
	r.Start(round.Rules{Judge: l, Then: func(*round.Round) { close(done) }})
	var overtaken <-chan struct{}
	for {
		select {
		case <-l.heard:
			overtaken = news
		case <-overtaken:
			return nil, ErrOvertaken
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-done:
			if l.part.Verdict == quorum.Unknown {
				return l.sight(), l.part.Explain(errs.ErrNoQuorum)
			}
			return l.sight(), nil
		}
	}
}

// look is the judge of a round that ends when no further answer could change who has a majority.
type look struct {
	part  *round.Part
	heard chan struct{} // has a value when only a slow minority keeps the round open
}

func (l *look) Verdict(ballots []quorum.Ballot) quorum.Vote {
	tally := quorum.Count(ballots)
	if !tally.Answered() {
		return tally.Verdict()
	}
	sight := l.sight()
	value, count := sight.commonest()
	decided := quorum.Enough(count, len(ballots)) || !quorum.Enough(count+tally.Pending, len(ballots))
	// The release that follows a resignation sends no news, so a look must not wait for it.
	if decided || sight.record(value).Ended {
		return quorum.Yes
	}
	select {
	case l.heard <- struct{}{}:
	default:
	}
	return quorum.Pending
}

func (l *look) sight() Sight {
	sight := make(Sight, len(l.part.Ballots))
	for i, ballot := range l.part.Ballots {
		g := &sight[i]
		g.server = ballot.Server
		reply, err := l.part.Reply(i)
		if err != nil || ballot.Vote != quorum.Yes {
			continue
		}
		g.answered, g.record, g.mark = true, format.ParseTerm(reply.Text), reply.Number
		for _, holder := range reply.Holders {
			if value, ours := format.ParseValue(holder.Value); ours && !value.StandIn && !value.Shared && value.Slot < 0 {
				g.value, g.left = holder.Value, holder.Left
			}
		}
	}
	return sight
}

// commonest returns the hold that the most nodes have, and how many have it.
func (s Sight) commonest() (value string, count int) {
	counts := make(map[string]int)
	for _, g := range s {
		counts[g.value]++
		if g.value != "" && counts[g.value] > count {
			value, count = g.value, counts[g.value]
		}
	}
	return value, count
}

// left returns how long a hold that a majority has will keep one without a renewal.
func (s Sight) left(value string) time.Duration {
	var left []time.Duration
	for _, g := range s {
		if g.value == value {
			left = append(left, g.left)
		}
	}
	return quorum.Backed(left, len(s))
}

// record returns what a hold has proclaimed. One node's word is enough, as a leader
// proclaims only a term that a majority has granted.
func (s Sight) record(value string) (term format.Term) {
	for _, g := range s {
		if value != "" && g.record.Value == value && !term.Ended {
			term = g.record
		}
	}
	return term
}

// token returns the highest fencing mark beside a hold, unless that is another leader's term.
func (s Sight) token(value string) int64 {
	var mark, proclaimed int64
	for _, g := range s {
		proclaimed = max(proclaimed, g.record.Number)
		if g.value == value {
			mark = max(mark, g.mark)
		}
	}
	if mark <= proclaimed {
		return 0
	}
	return mark
}

// rulesOut reports whether a hold that was seen before has surely lost its majority. A node
// that is silent may still have it, and a server that is new may be about to get it back.
func (s Sight) rulesOut(value string, before Sight) bool {
	possible := 0
	for i, g := range s {
		replaced := before[i].server != "" && g.server != before[i].server
		if g.value == value || !g.answered || (replaced && g.value == "") {
			possible++
		}
	}
	return !quorum.Enough(possible, len(s))
}

func (s Sight) answered() bool {
	count := 0
	for _, g := range s {
		if g.answered {
			count++
		}
	}
	return quorum.Enough(count, len(s))
}
