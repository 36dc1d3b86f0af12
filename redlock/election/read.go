package election

import (
	"context"
	_ "embed"
	"errors"
	"time"

	"github.com/goredlock/go-redlock/internal/core"
	"github.com/goredlock/go-redlock/internal/errs"
	"github.com/goredlock/go-redlock/internal/format"
	"github.com/goredlock/go-redlock/internal/pause"
	"github.com/goredlock/go-redlock/internal/round"
	"github.com/goredlock/go-redlock/quorum"
	"github.com/goredlock/go-redlock/scripts"
)

//go:embed read.lua
var readSource string

var readScript = scripts.New(readSource)

var errOvertaken = errors.New("news came before the reading was complete")

// reading is what the nodes had of a leader in one round, with a view for each.
type reading []view

type view struct {
	answered bool
	server   string        // the process, if it is known
	value    string        // of an exclusive hold of ours, or empty
	left     time.Duration // of that hold
	record   record
}

// readLeader asks the nodes who leads. It returns a reading with [errs.ErrNoQuorum] too.
//
// If the first majority to answer disagrees, it waits for the slower nodes, but only until
// there is news: a silent node must not delay the next reading.
func readLeader(ctx context.Context, engine *core.Client, key string, news <-chan struct{}) (reading, error) {
	r := round.NewQuery(engine.Nodes(), key, readScript.With(keysOf(key)))
	part, heard, done := &r.Parts[0], make(chan struct{}, 1), make(chan struct{})
	defer part.Withdraw()
	r.Start(round.Rules{Judge: untilCertain{part, heard}, Then: func(*round.Round) { close(done) }})
	var overtaken <-chan struct{}
	for {
		select {
		case <-heard:
			overtaken = news
		case <-overtaken:
			return nil, errOvertaken
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-done:
			switch {
			case part.Verdict != quorum.Unknown:
				return readingOf(part), nil
			case r.CrossSlot():
				return nil, errs.ErrStrayBrace
			}
			return readingOf(part), part.Explain(errs.ErrNoQuorum)
		}
	}
}

// untilCertain is the judge of a round that ends when no further answer could change who has a majority.
type untilCertain struct {
	part  *round.Part
	heard chan<- struct{} // gets a value when only a slow minority keeps the round open
}

func (j untilCertain) Verdict(ballots []quorum.Ballot) quorum.Vote {
	tally := quorum.Count(ballots)
	if !tally.Answered() {
		return tally.Verdict()
	}
	read := readingOf(j.part)
	value, count := read.commonest()
	decided := quorum.Enough(count, len(ballots)) || !quorum.Enough(count+tally.Pending, len(ballots))
	// The release that follows a resignation sends no news, so a reading must not wait for it.
	if decided || read.record(value).ended {
		return quorum.Yes
	}
	pause.Signal(j.heard)
	return quorum.Pending
}

func readingOf(part *round.Part) reading {
	read := make(reading, len(part.Ballots))
	for i, ballot := range part.Ballots {
		v := &read[i]
		v.server = ballot.Server
		reply, err := part.Reply(i)
		if err != nil || ballot.Vote != quorum.Yes {
			continue
		}
		v.answered, v.record = true, parseRecord(reply.Fields.Text(0))
		text := reply.Fields.Text(1)
		if value, ours := format.ParseValue(text); ours && !value.StandIn && !value.Shared && value.Slot < 0 {
			v.value, v.left = text, reply.Fields.Micros(2)
		}
	}
	return read
}

// commonest returns the hold that the most nodes have, and how many have it.
func (r reading) commonest() (value string, count int) {
	counts := make(map[string]int)
	for _, v := range r {
		counts[v.value]++
		if v.value != "" && counts[v.value] > count {
			value, count = v.value, counts[v.value]
		}
	}
	return value, count
}

// left returns how long a hold that a majority has will keep one without a renewal.
func (r reading) left(value string) time.Duration {
	var left []time.Duration
	for _, v := range r {
		if v.value == value {
			left = append(left, v.left)
		}
	}
	return quorum.Backed(left, len(r))
}

// record returns what a hold has proclaimed. One node's word is enough, as a leader
// proclaims only a term that a majority has granted.
func (r reading) record(value string) (found record) {
	for _, v := range r {
		if value != "" && v.record.value == value && !found.ended {
			found = v.record
		}
	}
	return found
}

// rulesOut reports whether a hold that was seen before has surely lost its majority. A node
// that is silent may still have it, and a server that is new may be about to get it back.
func (r reading) rulesOut(value string, before reading) bool {
	possible := 0
	for i, v := range r {
		replaced := before[i].server != "" && v.server != before[i].server
		if v.value == value || !v.answered || (replaced && v.value == "") {
			possible++
		}
	}
	return !quorum.Enough(possible, len(r))
}

func (r reading) answered() bool {
	count := 0
	for _, v := range r {
		if v.answered {
			count++
		}
	}
	return quorum.Enough(count, len(r))
}
