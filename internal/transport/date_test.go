package transport

import (
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/alicebob/miniredis/v2/server"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/internal/memnode"
)

// promoted is a primary that was once a replica, in virtual time.
type promoted struct {
	*testing.T
	node *memnode.Node
	info Info
	// hidesClock stands for an ACL that denies TIME.
	hidesClock bool
}

// withPromoted takes the server's reply to CLIENT LIST. An empty one is denied.
func withPromoted(t *testing.T, replicas string, test func(*promoted)) {
	synctest.Test(t, func(t *testing.T) {
		n := memnode.New()
		defer n.Close()
		n.Miniredis().Server().SetPreHook(func(peer *server.Peer, command string, args ...string) bool {
			switch {
			case command != "CLIENT" || args[0] != "list":
				return false
			case replicas == "":
				peer.WriteError("NOPERM")
			default:
				peer.WriteBulk(replicas)
			}
			return true
		})
		test(&promoted{T: t, node: n, info: Info{ID: "process", Promotion: "first", epoch: "first"}})
	})
}

func (p *promoted) newClient() *endpoint {
	e := newEndpoint("node", p.node.Client(), Config{Acks: 1})
	p.Cleanup(func() { assert.NoError(p, e.Close()) })
	return e
}

// ages returns how long ago a client takes the promotion and the epoch to have begun.
func (p *promoted) ages(e *endpoint) [2]time.Duration {
	l, err := borrow(p.Context(), e.shards.look(0).given, time.Second)
	require.NoError(p, err)
	defer l.giveBack()
	info := p.info
	info.Seen = time.Now()
	if !p.hidesClock {
		info.Clock = info.Seen.Add(-5 * time.Hour).UnixMicro() // it need not agree with ours
	}
	l.info = &info
	require.NoError(p, e.date(p.Context(), l, 0))
	return [2]time.Duration{time.Since(info.PromotedBy), time.Since(info.SettledBy)}
}

func TestAPromotionIsDatedByTheOldestReplicaAndAnEpochByTheNewest(t *testing.T) {
	for replicas, want := range map[string][2]time.Duration{
		"id=1 age=31 idle=99\nid=2 age=8 idle=0\n": {30 * time.Second, 7 * time.Second},
		"id=1 age=31\nid=2 age=unreadable\n":       {30 * time.Second, 0},
		"id=1 age=0\n":                             {},
		"":                                         {},
	} {
		withPromoted(t, replicas, func(p *promoted) {
			assert.Equal(p, want, p.ages(p.newClient()), "%q", replicas)
		})
	}
}

func TestASightingDatesAnEventForLaterClients(t *testing.T) {
	withPromoted(t, "", func(p *promoted) {
		for hours := range time.Duration(3) {
			assert.Equal(p, [2]time.Duration{hours * time.Hour, hours * time.Hour}, p.ages(p.newClient()))
			time.Sleep(time.Hour)
		}
		time.Sleep(sightingLife)
		assert.Zero(p, p.ages(p.newClient()), "a sighting expires")
	})
}

func TestASightingDatesNoOtherEvent(t *testing.T) {
	for name, change := range map[string]func(*Info){
		"another process has a copy":     func(i *Info) { i.ID = "other" },
		"the same one is promoted again": func(i *Info) { i.Promotion, i.epoch = "second", "second" },
	} {
		withPromoted(t, "", func(p *promoted) {
			first := p.newClient()
			p.ages(first)
			time.Sleep(time.Hour)
			change(&p.info)
			assert.Zero(p, p.ages(p.newClient()), name)
			assert.Zero(p, p.ages(first), name)
		})
	}
}

func TestWithoutTheServersClockAClientHasOnlyItsOwnSighting(t *testing.T) {
	withPromoted(t, "", func(p *promoted) {
		p.hidesClock = true
		first := p.newClient()
		p.ages(first)
		time.Sleep(time.Hour)
		assert.Equal(p, [2]time.Duration{time.Hour, time.Hour}, p.ages(first))
		assert.Zero(p, p.ages(p.newClient()))
		assert.Empty(p, p.node.Miniredis().Keys())
	})
}

func TestAClientKeepsTheFirstDateOfABoundedNumberOfEvents(t *testing.T) {
	var d dates
	first := time.Now()
	for i := range 2*maxDates + 1 {
		event := strconv.Itoa(i)
		d.keep(event, first)
		require.Equal(t, first, d.keep(event, first.Add(time.Second)))
		require.LessOrEqual(t, len(d.by), maxDates)
	}
}
