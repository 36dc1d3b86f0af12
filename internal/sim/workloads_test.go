package sim

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/election"
)

// workload is a kind of lock, and how actors use it.
type workload struct {
	name string
	// turn acquires, works and lets go, and reports whether it had the lock.
	turn func(*actor) bool
	// together reports whether these holds of one name may be live at once.
	together func([]*hold) bool
}

var workloads = []workload{
	{"exclusive", func(a *actor) bool { return a.use(a.lock()) }, atMost(1)},
	{"extended by hand", extendByHand, atMost(1)},
	{"readers and writers", readOrWrite, onlyReadersShare},
	{"two permits", func(a *actor) bool { return a.use(a.lock(redlock.WithPermits(2))) }, atMost(2)},
	{"several names", lockSeveral, atMost(1)},
	{"hand-over", handOver, atMost(1)},
	{"forced release", forceRelease, atMost(1)},
	{"minimum hold", holdForAMinimum, atMost(1)},
	{"leaders", lead, atMost(1)},
}

func atMost(n int) func([]*hold) bool {
	return func(holds []*hold) bool { return len(holds) <= n }
}

func extendByHand(a *actor) bool {
	h := a.lock(redlock.WithoutRenewal())
	if h != nil {
		a.watch(h, between(a.dice, 0, a.ttl))
		a.logf("%s extends: %v", a.who, h.Extend(context.Background()))
		a.checkValidity(h)
	}
	return a.use(h)
}

func readOrWrite(a *actor) bool {
	if a.dice.IntN(3) == 0 {
		return a.use(a.lock())
	}
	return a.use(a.acquire(&hold{names: []string{name}, shared: true}, func(opts ...redlock.LockOption) (*redlock.Lock, error) {
		return a.client.Lock(context.Background(), name, append(opts, redlock.WithShared())...)
	}))
}

func onlyReadersShare(holds []*hold) bool {
	return len(holds) <= 1 || !slices.ContainsFunc(holds, func(h *hold) bool { return !h.shared })
}

func lockSeveral(a *actor) bool {
	names := pick(a.dice, []string{"a", "b"}, []string{"b", "c"}, []string{"c", "a"}, []string{"a"})
	return a.use(a.acquire(&hold{names: names}, func(opts ...redlock.LockOption) (*redlock.Lock, error) {
		return a.client.LockAll(context.Background(), names, opts...)
	}))
}

// handOver detaches a lock and resumes it twice, of which at most one may succeed.
func handOver(a *actor) bool {
	h := a.lock()
	if h == nil {
		return false
	}
	a.work(h)
	handle, err := h.Detach()
	a.logf("%s detaches: %v", a.who, err)
	if err != nil {
		a.unlock(h)
		return true
	}
	if cause := context.Cause(h.Context()); !errors.Is(cause, redlock.ErrDetached) {
		a.violate("%s has detached, and its context's cause is %v", a.who, cause)
	}
	resume := func() *hold {
		c := a.dice.IntN(a.clients)
		a.logf("%s resumes through c%d", a.who, c)
		return a.acquire(&hold{names: h.names}, func(opts ...redlock.LockOption) (*redlock.Lock, error) {
			return a.lockers[c].Resume(context.Background(), handle, opts...)
		})
	}
	time.Sleep(between(a.dice, 0, a.ttl/4))
	if once, twice := a.use(resume()), a.use(resume()); once && twice {
		a.violate("%s resumed one handle twice", a.who)
	}
	return true
}

// forceRelease has an operator break the actor's own hold. Once that is confirmed, no
// renewal may succeed, unless a restart has wiped the record of it from a node.
func forceRelease(a *actor) bool {
	h := a.lock()
	if h == nil {
		return false
	}
	defer a.unlock(h)
	a.work(h)
	ctx, operator, began := context.Background(), pick(a.dice, a.lockers...), time.Now()
	status, err := operator.Inspect(ctx, name)
	i := slices.IndexFunc(status.Holds, func(seen redlock.Hold) bool { return seen.Label == h.label })
	if err != nil || i < 0 || !h.live() {
		return true
	}
	h.forced.Store(true)
	err = operator.ForceRelease(ctx, status.Holds[i])
	a.logf("%s's hold is released by force: %v", a.who, err)
	if err == nil {
		a.watch(h, a.ttl)
		wiped := a.nodesThat(func(s *server) bool { return s.lostDataSince(began) })
		if h.Context().Err() == nil && len(wiped) == 0 {
			a.violate("%s still holds the lock a TTL after its forced release", a.who)
		}
	}
	return true
}

// holdForAMinimum takes locks whose starts must be a minimum hold apart, however soon they end.
func holdForAMinimum(a *actor) bool {
	minHold := 2 * a.ttl / 3
	h := a.lock(redlock.WithMinHold(minHold))
	if h == nil {
		return false
	}
	a.ledger.mu.Lock()
	for _, earlier := range a.ledger.holds {
		if gap := h.began.Sub(earlier.began).Abs(); earlier != h && gap < minHold {
			a.violate("%s started %v after %s, within its minimum hold of %v", a.who, gap, earlier.who, minHold)
		}
	}
	a.ledger.mu.Unlock()
	return a.use(h)
}

// lead campaigns until it has served a term without losing it, or the wait runs out.
func lead(a *actor) (led bool) {
	label, began := a.newLabel(), time.Now()
	a.logf("%s campaigns, and waits up to %v", a.who, a.wait)
	err := election.Run(context.Background(), a.client, name, func(ctx context.Context, term int64) error {
		led = true
		lock, _ := redlock.FromContext(ctx, name)
		h := &hold{Lock: lock, who: a.who, label: label, names: []string{name}}
		a.admit(h, a.kind.together)
		a.recordToken(h, term, began, a.highestTokens(h))
		a.watch(h, between(a.dice, 0, a.ttl))
		if h.Context().Err() != nil {
			<-ctx.Done() // the bubble reports a deadlock if it never ends
		}
		return nil
	}, redlock.WithLabel(label), redlock.WithMaxWait(a.wait))
	a.logf("%s resigns or gives up: %v", a.who, err)
	return led
}
