package wait

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/internal/errs"
	"github.com/goredlock/go-redlock/internal/lease"
	"github.com/goredlock/go-redlock/internal/node"
)

// idleWaiter returns a waiter of a client that has no nodes.
func idleWaiter(t *testing.T, names ...string) waiter {
	nodes := node.NewSet(nil, node.Config{Log: slog.New(slog.DiscardHandler), Now: time.Now})
	t.Cleanup(func() { nodes.Close(0) })
	return newWaiter(NewClient(lease.NewClient(lease.Config{Nodes: nodes, Prefix: "app:"}), nil), Request{Terms: lease.Terms{Names: names}})
}

func TestAFailureMatchesItsReasonsAndNoOthers(t *testing.T) {
	reasons := []error{errs.ErrTaken, errs.ErrNoQuorum, errTooLate, errs.ErrTooManyWaiters, errs.ErrClosed, context.Canceled}
	refused := []node.Answer{no, no, yes}
	for title, c := range map[string]struct {
		last                            []node.Answer
		queued, full, cancelled, closed bool
		want                            []error
	}{
		"refused":                   {last: refused, want: []error{errs.ErrTaken}},
		"unanswered":                {last: []node.Answer{unknown, unknown, yes}, want: []error{errs.ErrNoQuorum}},
		"granted too late":          {last: []node.Answer{yes, yes, no}, want: []error{errs.ErrNoQuorum, errTooLate}},
		"no room":                   {last: refused, full: true, want: []error{errs.ErrTooManyWaiters}},
		"closed":                    {last: refused, closed: true, cancelled: true, want: []error{errs.ErrClosed}},
		"cancelled before it asked": {cancelled: true, want: []error{context.Canceled}},
		"cancelled in the queue":    {queued: true, cancelled: true, want: []error{context.Canceled, errs.ErrTaken}},
		"cancelled after a refusal": {last: refused, cancelled: true, want: []error{context.Canceled, errs.ErrTaken}},
	} {
		t.Run(title, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			w := idleWaiter(t, "a")
			w.hasQueued, w.full = c.queued, c.full
			if c.last != nil {
				w.last = answered(c.last)
			}
			if c.cancelled {
				cancel()
			}
			if c.closed {
				w.leases.Stop()
			}

			_, err := w.outcome(ctx, errs.ErrTaken)
			require.ErrorIs(t, err, errs.ErrNotAcquired)
			for _, reason := range reasons {
				assert.Equal(t, slices.Contains(c.want, reason), errors.Is(err, reason), "whether %q matches %q", err, reason)
			}
		})
	}
}

func TestAFailureTellsTheWaitAndTheNameThatWasRefused(t *testing.T) {
	w := idleWaiter(t, "a", "b")
	w.MaxWait, w.last = time.Second, answered([]node.Answer{unknown}, []node.Answer{no})
	w.last.Parts[0].Key, w.last.Parts[1].Key = "app:a", "app:b"

	_, err := w.outcome(t.Context(), errs.ErrTaken)
	assert.ErrorContains(t, err, `waited 1s: "b": held by another`)
}
