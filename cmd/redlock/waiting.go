package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/goredlock/go-redlock/redlock"
)

const (
	// explainAfter keeps quiet about a wait that nobody would notice.
	explainAfter = 300 * time.Millisecond
	explainEvery = 2 * time.Second
)

// stopSignals returns the signals that ask us to end. One that is ignored, as under
// nohup, stays so for us and for the command.
func stopSignals() []os.Signal {
	return slices.DeleteFunc([]os.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM}, signal.Ignored)
}

// catchSignals catches them until we exit, so that none cuts the release short.
func catchSignals() <-chan os.Signal {
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, stopSignals()...)
	return signals
}

func signalCode(sig os.Signal) int { return exitSignal + int(sig.(syscall.Signal)) }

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

// explainWait says what we are waiting for, until hush. An outage or a grace is told even
// without a terminal, or a wrong password would be a silent wait without end.
func (r *runner) explainWait(ctx context.Context) (hush func()) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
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
			case !r.flags.waits(): // its own error will follow at once
			case errors.Is(err, redlock.ErrNoQuorum):
				say(r.stderr, "waiting for a majority of the nodes: %v", err)
				toldOutage = true
			case err != nil || toldHolder || !r.chatty:
			case status.State == redlock.StateHeld:
				say(r.stderr, "waiting for %q, held by %s", r.name, holders(status.Holds))
				toldHolder = true
			case pause == explainEvery:
				say(r.stderr, "waiting for %q, which is %s: see 'redlock doctor'", r.name, status.State)
				toldHolder = true
			}
		}
	}()
	return cancel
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
