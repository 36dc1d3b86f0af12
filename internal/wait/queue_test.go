package wait

import (
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/internal/format"
	"github.com/goredlock/go-redlock/internal/lease"
	"github.com/goredlock/go-redlock/internal/round"
)

func newQueues() *queues { return &queues{byKey: make(map[queueKey]*queue)} }

func TestOnlyWaitersForTheSameLockShareAQueue(t *testing.T) {
	keyOf := func(kind format.Kind, names ...string) queueKey {
		w := waiter{Request: Request{Terms: lease.Terms{Kind: kind, Names: names}}}
		return w.queueKey()
	}
	both := keyOf(format.Exclusive, "a", "b")
	assert.Equal(t, both, keyOf(format.Exclusive, "a", "b"))
	assert.NotEqual(t, both, keyOf(format.Exclusive, both.name))
	assert.NotEqual(t, keyOf(format.Exclusive, "a b", "c"), keyOf(format.Exclusive, "a", "b c"))
	assert.NotEqual(t, keyOf(format.Exclusive, "a"), keyOf(format.Shared, "a"))
}

// queueModel does each step both to the queues and to a plain list of seats.
type queueModel struct {
	*testing.T
	queues  *queues
	key     queueKey
	hasHead bool
	seats   []*seat
	last    *round.Round
}

func (m *queueModel) enter(limit int) {
	s, full := m.queues.enter(m.key, limit)
	require.Equal(m, m.hasHead && 1+len(m.seats) >= limit, full)
	if !full {
		m.sit(s, len(m.seats))
	}
}

func (m *queueModel) sit(s *seat, at int) {
	require.Equal(m, m.hasHead, s != nil, "a waiter gets a seat exactly when there is a head")
	if m.hasHead {
		m.seats = slices.Insert(m.seats, at, s)
	}
	m.hasHead = true
}

// leave lets the head go. Then so many of those next in turn quit, just as they are woken.
func (m *queueModel) leave(ticket int64, quitters int) {
	m.queues.leave(m.key, ticket)
	for range min(quitters, len(m.seats)) {
		m.quit(0)
	}
	if len(m.seats) == 0 {
		m.hasHead, m.last = false, nil
		return
	}
	require.Len(m, m.seats[0].wakeup, 1, "the first is woken")
	got := <-m.seats[0].wakeup
	require.True(m, got == wakeup{ticket: ticket, last: m.last}, "it inherits the ticket and the last refusal")
	m.seats = m.seats[1:]
}

func (m *queueModel) quit(at int) {
	require.Same(m, m.last, m.queues.quit(m.key, m.seats[at]))
	m.seats = slices.Delete(m.seats, at, at+1)
}

func TestAQueueHasOneHeadAndKeepsItsOrder(t *testing.T) {
	for seed := range uint64(200) {
		random, m := rand.New(rand.NewPCG(seed, 0)), queueModel{T: t, queues: newQueues()}
		for range 100 {
			switch step := random.IntN(10); {
			case step < 4:
				m.enter(1 + random.IntN(8))
			case step == 4:
				m.sit(m.queues.reenter(m.key), 0)
			case step == 5 && len(m.seats) > 0:
				m.quit(random.IntN(len(m.seats)))
			case step == 6 && m.hasHead:
				m.last = new(round.Round)
				m.queues.report(m.key, m.last, "")
			case step > 7 && m.hasHead:
				m.leave(random.Int64(), random.IntN(3))
			}
			require.Equal(t, m.hasHead, m.queues.busy(m.key), "seed %d", seed)
			for _, s := range m.seats {
				require.Empty(t, s.wakeup, "seed %d: a second head", seed)
			}
		}
	}
}

func TestAHeadInvitesAsManyAsHaveRoomAndWaitsForThem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := queueModel{T: t, queues: newQueues()}
		for range 5 {
			m.enter(5)
		}
		slot, left := 0, make(chan struct{}, 1)
		go func() {
			m.queues.leaveWithParty(m.key, 7, func() (int, bool) { slot++; return slot, slot <= 2 })
			left <- struct{}{}
		}()

		guest := <-m.seats[0].wakeup
		assert.Equal(t, wakeup{ticket: 7, slot: 1, party: guest.party}, guest)
		assert.Zero(t, <-m.seats[2].wakeup, "the first without room is the head, and the ticket is spent")
		guest.arrived()
		guest.arrived() // as each attempt does
		synctest.Wait()
		assert.Empty(t, left, "the second guest has yet to ask")

		m.quit(1)
		synctest.Wait()
		assert.Len(t, left, 1)
		assert.Empty(t, m.seats[2].wakeup, "a guest that quits has no turn to pass on")
	})
}
