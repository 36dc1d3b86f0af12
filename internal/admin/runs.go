package admin

import (
	"cmp"
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/goredlock/go-redlock/internal/format"
	"github.com/goredlock/go-redlock/internal/round"
	"github.com/goredlock/go-redlock/quorum"
	"github.com/goredlock/go-redlock/scripts"
)

const (
	keptRuns = 100
	diedText = "the holder died, or lost the nodes, before it recorded an end"
)

// BeginRun stores the start of a run under the hold that has this value. The run is
// good for EndRun even with an error.
func (c Client) BeginRun(ctx context.Context, name, value string, tick time.Time) (Run, error) {
	now := time.Now()
	holder, _ := format.ParseValue(value) // our own
	r := Run{Tick: tick, Started: now, State: RunOpen, Label: holder.Label, id: rand.Text(), hold: digest(value)}
	// A tick whose run has left the history is scored by its time, and must sort below those that stay.
	r.score = max(now.UnixMilli(), tick.UnixMilli())
	answers, err := c.noteRun(ctx, name, r, "")
	for i := range answers.Ballots {
		reply, _ := answers.Reply(i)
		r.score = max(r.score, reply.Number) // one of a majority has the run before
	}
	return r, err
}

// EndRun replaces a run's start by its result.
func (c Client) EndRun(ctx context.Context, name string, r Run, result error) error {
	start := r.encode()
	r.State, r.Took = RunSucceeded, time.Since(r.Started)
	if result != nil {
		r.State, r.Error = RunFailed, shorten(result.Error())
	}
	_, err := c.noteRun(ctx, name, r, start)
	return err
}

func (c Client) noteRun(ctx context.Context, name string, r Run, replaces string) (*round.Part, error) {
	key := c.Prefix + name
	call := scripts.NoteRun{Key: key, Entry: r.encode(), Replaces: replaces, Score: r.score, Keep: keptRuns}
	return c.query(ctx, key, call, round.Rules{Judge: round.Held{}})
}

// Runs returns a job's history, newest first. It hears every node, as some may have forgotten.
func (c Client) Runs(ctx context.Context, name string) ([]Run, error) {
	key := c.Prefix + name
	h := history{runs: map[string]Run{}, ticks: map[int64]bool{}}
	// The nodes are not read at one instant. One may show a run's start, when the others were
	// read before its lock was taken. So the newest run counts as dead only at a second look.
	var runs []Run
	for range 2 {
		answers, err := c.query(ctx, key, scripts.Runs{Key: key, Limit: keptRuns}, round.Rules{Judge: everyone{}})
		if err != nil {
			return nil, err
		}
		h.holds = map[string]bool{}
		for i, ballot := range answers.Ballots {
			if reply, err := answers.Reply(i); err == nil && ballot.Vote == quorum.Yes {
				h.add(reply)
			}
		}
		if runs = h.list(); len(runs) == 0 || runs[0].State != RunDied {
			break
		}
	}
	return runs, nil
}

// history is all that any node has of a job.
type history struct {
	runs  map[string]Run  // by id
	ticks map[int64]bool  // that are done, in Unix ms
	holds map[string]bool // the digests of the lock's values
}

func (h history) add(reply scripts.Reply) {
	h.holds[digest(reply.Text)] = true
	for _, member := range reply.Holders {
		if tick, err := strconv.ParseInt(member.Value, 10, 64); err == nil {
			h.ticks[tick] = true
		} else if r, ok := decodeRun(member.Value); ok {
			known, seen := h.runs[r.id]
			if seen && r.State == RunOpen {
				r = known // which may be the end that this node missed
			}
			r.score = max(known.score, member.Left.Microseconds())
			h.runs[r.id] = r
		}
	}
}

func (h history) list() []Run {
	var runs []Run
	bare := maps.Clone(h.ticks) // done, with no run to show for it
	for _, r := range h.runs {
		if r.State == RunOpen && !h.holds[r.hold] {
			r.State, r.Error = RunDied, diedText
		}
		if r.State == RunSucceeded || r.State == RunOpen { // a tick is recorded just before its run's end
			delete(bare, r.Tick.UnixMilli())
		}
		runs = append(runs, r)
	}
	// A bare tick's success came after that tick's failures.
	for tick := range bare {
		success := Run{Tick: time.UnixMilli(tick).UTC(), State: RunSucceeded, score: tick}
		for _, r := range h.runs {
			if r.Tick.Equal(success.Tick) {
				success.score = max(success.score, r.score)
			}
		}
		runs = append(runs, success)
	}
	slices.SortFunc(runs, func(a, b Run) int {
		return cmp.Or(cmp.Compare(b.score, a.score), b.Tick.Compare(a.Tick), cmp.Compare(a.id, b.id))
	})
	// However many runs have failed since, an alert needs the last success.
	if last := slices.IndexFunc(runs, func(r Run) bool { return r.State == RunSucceeded }); last >= keptRuns {
		runs[keptRuns-1] = runs[last]
	}
	return runs[:min(len(runs), keptRuns)]
}
