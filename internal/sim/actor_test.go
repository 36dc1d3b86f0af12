package sim

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/goredlock/go-redlock/redlock"
)

// name is the lock that the actors contend for.
const name = "a"

// actor is a goroutine that takes locks of one kind from one client.
type actor struct {
	*world
	kind   workload
	who    string
	client *redlock.Client
	dice   *rand.Rand
	// wait is the limit of its next acquire.
	wait time.Duration
	// last is set for its turn after the storm.
	last bool
}

// run takes turns until the storm has ended, and then one more, which must succeed.
func (a *actor) run(calm time.Time) {
	for {
		time.Sleep(between(a.dice, 0, a.ttl/3))
		if !time.Now().Before(calm) {
			break
		}
		a.wait = pick(a.dice, 0, a.ttl/2, 2*a.ttl, 2*a.ttl)
		a.kind.turn(a)
	}
	// Enough for a grace, late requests, dead places and every other actor's two last turns.
	a.last, a.wait = true, 5*time.Second+15*a.ttl
	if !a.kind.turn(a) {
		a.violate("%s made no progress within %v after the storm", a.who, a.wait)
	}
}

// lock returns a checked hold of name, or nil.
func (a *actor) lock(opts ...redlock.LockOption) *hold {
	return a.acquire(&hold{names: []string{name}}, func(common ...redlock.LockOption) (*redlock.Lock, error) {
		return a.client.Lock(context.Background(), name, append(common, opts...)...)
	})
}

// acquire completes h with the lock that call gets, and checks it. It returns h or nil.
func (a *actor) acquire(h *hold, call func(...redlock.LockOption) (*redlock.Lock, error)) *hold {
	a.logf("%s asks for %v, and waits up to %v", a.who, h.names, a.wait)
	h.who, h.label = a.who, a.newLabel()
	var err error
	if h.Lock, err = call(redlock.WithMaxWait(a.wait), redlock.WithLabel(h.label)); err != nil {
		a.logf("%s fails: %v", a.who, err)
		if !errors.Is(err, redlock.ErrNotAcquired) || errors.Is(err, redlock.ErrInvalid) {
			a.violate("%s failed with %v", a.who, err)
		}
		return nil
	}
	a.admit(h, a.kind.together)
	a.checkValidity(h)
	a.checkVoters(h)
	return h
}

func (a *actor) newLabel() string { return fmt.Sprint("hold-", a.labels.Add(1)) }

// work holds a lock for a while, as a rule with a token.
func (a *actor) work(h *hold) {
	if a.last {
		return // every script costs real time, and this turn only shows progress
	}
	if a.dice.IntN(3) > 0 {
		a.fence(h)
	}
	a.watch(h, between(a.dice, 0, pick(a.dice, a.ttl/4, a.ttl/2, 3*a.ttl/2)))
}

// watch keeps checking a hold for a while, or until it ends.
func (a *actor) watch(h *hold, lasts time.Duration) {
	for end := time.Now().Add(lasts); time.Now().Before(end); {
		select {
		case <-h.Context().Done():
			a.checkLoss(h)
			return
		case <-time.After(a.ttl / 16):
			a.checkValidity(h)
		}
	}
}

func (a *actor) unlock(h *hold) {
	a.logf("%s unlocks", a.who)
	if err := h.Unlock(context.Background()); err != nil {
		a.logf("%s's Unlock: %v", a.who, err)
	}
	if h.Context().Err() == nil {
		a.violate("%s's context outlives Unlock", a.who)
	}
}

// use works under a hold and unlocks it. It reports whether there was one.
func (a *actor) use(h *hold) bool {
	if h != nil {
		a.work(h)
		a.unlock(h)
	}
	return h != nil
}
