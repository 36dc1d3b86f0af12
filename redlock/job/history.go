package job

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/goredlock/go-redlock/internal/core"
	"github.com/goredlock/go-redlock/internal/round"
	"github.com/goredlock/go-redlock/quorum"
	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/scripts"
)

const (
	keptRuns = 100
	// historyLife is the least time for which runs are kept after the last.
	historyLife = 40 * 24 * time.Hour
	diedText    = "the holder died, or lost the nodes, before it recorded an end"
)

//go:embed history.lua
var historySource string

var historyScript = scripts.New(historySource)

// Run is one run of a job. Its times are in UTC.
//
// A tick can be on record without its run, as when the run has left the history or could not be
// stored. Such a Run has only Tick, and the state [redlock.RunSucceeded].
type Run struct {
	Tick    time.Time
	Started time.Time     // by the runner's clock
	Took    time.Duration // zero unless the run succeeded or failed
	Label   string        // who ran it: see [redlock.WithLabel]
	Error   string        // why it failed or died, in at most 1,000 bytes
	State   redlock.RunState
}

// History returns a job's latest 100 runs, newest first. If none of them succeeded,
// the last one gives way to the latest tick that did. A job that has never run has
// an empty history, and no error.
//
// The nodes keep the runs until 40 days after the last. A run is shown while any
// node that answers has it. One whose holder died is shown as running until its
// lock expires.
//
// The error matches [redlock.ErrNoQuorum] unless a majority answers.
func History(ctx context.Context, c *redlock.Client, name string) ([]Run, error) {
	engine := (*core.Client)(c)
	if err := engine.CheckName(name); err != nil {
		return nil, fmt.Errorf("job: %w: %w", redlock.ErrInvalid, err)
	}
	key := engine.Key(name)
	call := historyScript.With([]string{key, scripts.SideKey(key, "runs"), scripts.SideKey(key, "ticks")}, keptRuns)
	runs, err := readRuns(ctx, engine, key, call)
	if err != nil {
		return nil, fmt.Errorf("redlock: reading the history of %q: %w", name, err)
	}
	return runs, nil
}

// readRuns merges the nodes' replies to a call of history.lua or attempts.lua.
func readRuns(ctx context.Context, engine *core.Client, key string, call scripts.Call) ([]Run, error) {
	h := newHistory()
	// The nodes are not read at one instant. One may show a run's start, when the others were
	// read before its lock was taken. So the newest run counts as dead only at a second reading.
	var runs []Run
	for range 2 {
		answers, err := engine.Ask(ctx, key, call, round.Everyone{}) // as some may have forgotten
		if err != nil {
			return nil, err
		}
		clear(h.holds)
		for reply := range answers.Replies(quorum.Yes) {
			h.add(reply.Fields)
		}
		runs = h.list()
		if len(runs) == 0 || runs[0].State != redlock.RunDied {
			break
		}
	}
	return runs, nil
}

// history is all that any node has of a job.
type history struct {
	runs  map[string]entry // by id
	ticks map[int64]bool   // that are done, in Unix ms
	holds map[string]bool  // the digests of the lock's values
}

func newHistory() history { return history{map[string]entry{}, map[int64]bool{}, map[string]bool{}} }

// add takes in one node's reply to history.lua.
func (h history) add(reply scripts.Fields) {
	h.holds[digest(reply.Text(0))] = true
	for i := 1; i < len(reply); i += 2 {
		member, score := reply.Text(i), reply.Int(i+1)
		if tick, err := strconv.ParseInt(member, 10, 64); err == nil {
			h.ticks[tick] = true
		} else if e, ok := decodeEntry(member); ok {
			known, seen := h.runs[e.id]
			if seen && e.State == redlock.RunRunning {
				e = known // which may be the end that this node missed
			}
			e.score = max(known.score, score)
			h.runs[e.id] = e
		}
	}
}

// list returns the runs, newest first.
func (h history) list() []Run {
	var runs []entry
	bare := maps.Clone(h.ticks) // done, with no run to show for it
	for _, r := range h.runs {
		if r.State == redlock.RunRunning && !h.holds[r.hold] {
			r.State, r.Error = redlock.RunDied, diedText
		}
		if r.State == redlock.RunSucceeded || r.State == redlock.RunRunning { // a tick is recorded just before its run's end
			delete(bare, r.Tick.UnixMilli())
		}
		runs = append(runs, r)
	}
	// A bare tick's success came after that tick's failures.
	for tick := range bare {
		success := entry{Run: Run{Tick: time.UnixMilli(tick).UTC(), State: redlock.RunSucceeded}, score: tick}
		for _, r := range h.runs {
			if r.Tick.Equal(success.Tick) {
				success.score = max(success.score, r.score)
			}
		}
		runs = append(runs, success)
	}
	slices.SortFunc(runs, func(a, b entry) int {
		return cmp.Or(cmp.Compare(b.score, a.score), b.Tick.Compare(a.Tick), cmp.Compare(a.id, b.id))
	})
	// However many runs have failed since, an alert needs the last success.
	if last := slices.IndexFunc(runs, func(r entry) bool { return r.State == redlock.RunSucceeded }); last >= keptRuns {
		runs[keptRuns-1] = runs[last]
	}
	latest := make([]Run, 0, min(len(runs), keptRuns))
	for _, r := range runs[:cap(latest)] {
		latest = append(latest, r.Run)
	}
	return latest
}
