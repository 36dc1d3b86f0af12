package sim

import (
	"context"

	"github.com/goredlock/go-redlock/redlock"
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
