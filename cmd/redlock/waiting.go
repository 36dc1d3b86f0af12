package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/goredlock/go-redlock/redlock"
)

const (
	// explainAfter keeps quiet about a wait that nobody would notice.
	explainAfter = 300 * time.Millisecond
	explainEvery = 2 * time.Second
)

// interruptible returns a context that the first signal cancels. After end, which
// returns that signal or nil, signals are left in the channel.
func interruptible(parent context.Context, signals <-chan os.Signal) (_ context.Context, end func() os.Signal) {
	ctx, cancel := context.WithCancel(parent)
	ended, caught := make(chan struct{}), make(chan os.Signal, 1)
	go func() {
		select {
		case sig := <-signals:
			cancel()
			caught <- sig
		case <-ended:
			caught <- nil
		}
	}()
	return ctx, sync.OnceValue(func() os.Signal {
		close(ended)
		return <-caught
	})
}

// explainWait says what we are waiting for, until ctx ends. An outage or a grace is told even
// without a terminal, or a wrong password would be a silent wait without end.
func (r *runner) explainWait(ctx context.Context) {
	var toldHolder, toldOutage bool
	for pause := explainAfter; !toldOutage; pause = explainEvery {
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
		status, err := r.client.Inspect(ctx, r.name)
		var refusals []string
		if err == nil && status.State == redlock.StateFree {
			refusals = whyNoLock(r.client.Health(ctx))
		}
		switch {
		case ctx.Err() != nil:
		case refusals != nil:
			say(r.stderr, "waiting for %q, which is free, but too few nodes can vote: %s", r.name, printable(strings.Join(refusals, "; ")))
			toldOutage = true
		case !r.waits(): // its own error will follow at once
		case errors.Is(err, redlock.ErrNoQuorum):
			say(r.stderr, "waiting for a majority of the nodes: %v", err)
			toldOutage = true
		case err != nil || toldHolder || !r.verbose:
		case status.State == redlock.StateHeld:
			say(r.stderr, "waiting for %q, held by %s", r.name, holders(status.Holds))
			toldHolder = true
		case pause == explainEvery:
			say(r.stderr, "waiting for %q, which is %s: see 'redlock doctor'", r.name, status.State)
			toldHolder = true
		}
	}
}

// whyNoLock returns what keeps each node from voting at this moment, or nil if a majority can.
func whyNoLock(health redlock.Health) (reasons []string) {
	for _, n := range health.Nodes {
		if err := cmp.Or(n.Err, n.Refusal, n.Grace); err != nil {
			reasons = append(reasons, n.Node+": "+err.Error())
		}
	}
	if len(health.Nodes)-len(reasons) >= health.Majority {
		return nil
	}
	return reasons
}

// holders names, in a few words, who has the holds.
func holders(holds []redlock.Hold) string {
	const most = 3
	var names []string
	for _, h := range holds[:min(len(holds), most)] {
		switch {
		case h.Kind == redlock.KindReserved && h.Label != "" && h.ID != "":
			names = append(names, "the minimum hold of "+printable(h.Label))
		case h.Kind == redlock.KindReserved && h.Label != "":
			names = append(names, printable(h.Label)+", which was forced out and has yet to let go")
		case h.Kind == redlock.KindReserved:
			names = append(names, "a minimum hold or the next in line")
		case h.Kind == redlock.KindForeign:
			names = append(names, "another program's key")
		case h.Label == "":
			names = append(names, "a holder without a label")
		default:
			names = append(names, printable(h.Label))
		}
	}
	if len(holds) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(holds)-most)
	}
	return strings.Join(names, ", ")
}
