package defaults

import (
	"testing"
	"time"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

// Each client has an address of its own here, as each has its own view of a name in DNS.
func TestOneHolderWhenAnAddressMoves(t *testing.T) {
	sideBySide(t, cases{
		"a TTL of 60 s, cut off":              aFailoverUnderALongTTL,
		"14 s after a replica attached":       aLateMove,
		"the connection stays open":           func(t *testing.T) { anOpenConnection(t, 0) },
		"the connection stays open over 5 ms": func(t *testing.T) { anOpenConnection(t, 5*time.Millisecond) },
		"it lags for a rival":                 func(t *testing.T) { aLaggingRival(t) },
		"it lags for a rival, a TTL of 1 s":   func(t *testing.T) { aLaggingRival(t, redlock.WithTTL(time.Second)) },
		"to a spare":                          spare{}.run,
		"to a spare, cut off":                 spare{cutOff: true}.run,
		"to a spare, cut off, RestartStrict":  spare{cutOff: true, opts: []redlock.Option{redlock.WithRestartRule(redlock.RestartStrict)}}.run,
		"INFO of Azure Cache":                 func(t *testing.T) { aHiddenFailover(t, rig.AzureCache) },
		"INFO of Dragonfly":                   func(t *testing.T) { aHiddenFailover(t, rig.Dragonfly) },
	})
}

// startLagging starts a primary whose replicas get none of its writes.
func startLagging(t *testing.T, size int, args ...string) (g *rig.Group, old, next *rig.Node) {
	g = rig.StartGroup(t, size, args...)
	g.Lag(g.Members[1:]...)
	return g, g.Members[0], g.Members[1]
}

func aFailoverUnderALongTTL(t *testing.T) {
	g, old, next := startLagging(t, 2)
	address, minute := rig.NewAddress(old), redlock.WithTTL(time.Minute)
	held := mustLock(t, open(t, at(address), minute), name)

	address.Cut()
	old.Kill()
	g.Promote(next)

	assertTold(t, held, failoverPause, open(t, at(next), minute))
}

// The promotion looks older than a grace by the time that any client can reach the server.
func aLateMove(t *testing.T) {
	g, old, next := startLagging(t, 3)
	address, ttl := rig.NewAddress(old), redlock.WithTTL(45*time.Second)
	held := mustLock(t, open(t, at(address), ttl), name)
	g.Promote(next)
	g.Follow(g.Members[2])
	time.Sleep(14 * time.Second)

	address.Cut()

	assertTold(t, held, failoverPause, open(t, at(next), ttl))
}

// The old primary lives on, and would renew the lock for ever.
func anOpenConnection(t *testing.T, roundTrip time.Duration) {
	g, old, next := startLagging(t, 2)
	address := rig.NewAddress(old)
	address.Delay(roundTrip/2, roundTrip/2)
	held := mustLock(t, open(t, at(address)), name)

	g.Promote(next)
	address.MoveTo(next)

	assertKept(t, held, failoverPause, open(t, at(address)))
}

// With a short TTL, the key that the holder leaves on the old primary would expire while the
// address still leads a rival there. The holder may keep its lock or be told.
func aLaggingRival(t *testing.T, opts ...redlock.LockOption) {
	g, old, next := startLagging(t, 2)
	prompt, lagging := rig.NewAddress(old), rig.NewAddress(old)
	held := mustLock(t, open(t, at(prompt), opts...), name)

	g.Promote(next)
	prompt.MoveTo(next)
	defer time.AfterFunc(4*time.Second, func() { lagging.MoveTo(next) }).Stop()

	loss := oneHolder(t, held, name, failoverPause, open(t, at(lagging), opts...), open(t, at(prompt), opts...))
	t.Log("the holder's loss:", loss)
}

// spare has the only server die, and its address move to one that has long been up. Nothing on
// that server shows it, so only a client that knew the first one can tell.
type spare struct {
	cutOff bool
	opts   []redlock.Option
}

func (s spare) run(t *testing.T) {
	servers := rig.Start(t, 2)
	holders, rivals := rig.NewAddress(servers[0]), rig.NewAddress(servers[0])
	held := mustLock(t, rig.Open(t, at(holders), s.opts...), name)
	rival := rig.Warm(t, rig.Open(t, at(rivals), s.opts...))

	check := assertKept
	if s.cutOff {
		holders.Cut()
		check = assertTold
	}
	servers[0].Kill()
	holders.MoveTo(servers[1])
	rivals.MoveTo(servers[1])

	check(t, held, failoverPause, rival)
}

// The service's INFO shows no promotion, and the rival has never met the old primary.
func aHiddenFailover(t *testing.T, service rig.Service) {
	g, old, next := startLagging(t, 2, service.Args...)
	address := rig.NewAddress(old)
	front := rig.NewFront(t, service, address.Addr())
	link := rig.NewProxy(t, front.Addr())
	start := time.Now()
	held := mustLock(t, open(t, at(link)), name)
	assertPause(t, start, failoverPause)

	link.Cut()
	old.Kill()
	g.Promote(next)
	address.MoveTo(next)

	assertTold(t, held, failoverPause, open(t, at(front)))
}
