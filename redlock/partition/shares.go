package partition

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/goredlock/go-redlock/internal/errs"
	"github.com/goredlock/go-redlock/internal/lease"
	"github.com/goredlock/go-redlock/internal/pause"
	"github.com/goredlock/go-redlock/redlock"
)

// The pause before work that has returned is called again. One that ran for the longest starts afresh.
const shortestPause, longestPause = 100 * time.Millisecond, 30 * time.Second

// slowReturn is how long work may go on after its context has ended, before the log says that it holds its part up.
const slowReturn = 10 * time.Second

// shares is the parts that a member has, during one hold of its permit.
type shares struct {
	*member
	// kept is those that it has or is asking for, and has not given up, oldest first.
	kept    []keptPart
	workers sync.WaitGroup
	changed chan struct{}
}

type keptPart struct {
	part int
	// ctx ends when the part is given up, refused or lost.
	ctx    context.Context
	giveUp context.CancelFunc
}

// balance keeps the member at its share, until ctx ends or the client shuts down.
func (s *shares) balance(ctx context.Context, permit *lease.Lease) {
	// It begins with a pause, so that members which start together see each other before they take any part.
	for lacking := 1; ; {
		next := lookEvery
		if lacking > 0 && lacking <= hurriedLooks {
			next = hurriedEvery
		}
		select {
		case <-time.After(next):
		case <-s.changed:
			pause.For(ctx, nil, hurriedEvery/4) // for the others that end with it
		case <-ctx.Done():
			return
		case <-s.engine.Leases().Stopping():
			return
		}
		st, known := s.standingOf(ctx, permit)
		s.kept = slices.DeleteFunc(s.kept, func(k keptPart) bool { return k.ctx.Err() != nil })
		switch {
		case !known:
		case len(s.kept) < st.least:
			s.take(ctx, choose(s.free(ctx), st.least-len(s.kept), st.offset, lacking > 1), lacking <= hurriedLooks)
			lacking++
		default:
			lacking = 0
			for _, k := range s.kept[min(st.most, len(s.kept)):] {
				k.giveUp()
			}
		}
	}
}

// choose picks so many of the free parts. Members start at different ones by their offsets, or at
// random once that has not been enough.
func choose(free []int, wanted int, offset float64, again bool) []int {
	if again {
		offset = rand.Float64()
	}
	first := int(offset * float64(len(free)))
	return slices.Concat(free[first:], free[:first])[:min(wanted, len(free))]
}

// take asks for each part's lock, and works on it. With hurry, a refusal has the member look again soon.
func (s *shares) take(ctx context.Context, parts []int, hurry bool) {
	for _, part := range parts {
		if slices.ContainsFunc(s.kept, func(k keptPart) bool { return k.part == part }) {
			continue
		}
		ctx, giveUp := context.WithCancel(ctx)
		s.kept = append(s.kept, keptPart{part, ctx, giveUp})
		s.workers.Go(func() {
			defer giveUp()
			err := s.client.Do(ctx, s.lockOf(part), func(ctx context.Context) error {
				defer context.AfterFunc(ctx, giveUp)() // a part that is lost is not ours, however long its work takes to return
				return s.workOn(ctx, part)
			}, s.opts...)
			if errors.Is(err, errs.ErrLost) || (hurry && errors.Is(err, errs.ErrTaken)) {
				giveUp()
				pause.Signal(s.changed)
			}
		})
	}
}

// workOn calls work again and again, until the part's context ends.
func (s *shares) workOn(ctx context.Context, part int) error {
	lock, _ := redlock.FromContext(ctx, s.lockOf(part))
	returned := make(chan struct{})
	defer close(returned)
	defer context.AfterFunc(ctx, func() {
		if pause.For(context.Background(), returned, slowReturn) {
			s.engine.Log().Warn("redlock: work on a part has yet to return", "name", s.name, "part", part, "after", slowReturn)
		}
	})()
	term, err := lock.Fence(ctx)
	for backOff := shortestPause; err == nil && ctx.Err() == nil; backOff = min(2*backOff, longestPause) {
		began := time.Now()
		failure := errs.OfUser(s.work(ctx, part, term))
		if failure != nil && ctx.Err() == nil {
			s.engine.Log().Error("redlock: work on a part failed", "name", s.name, "part", part, "error", failure)
		}
		if time.Since(began) >= longestPause {
			backOff = shortestPause
		}
		pause.For(ctx, nil, backOff)
	}
	return err
}
