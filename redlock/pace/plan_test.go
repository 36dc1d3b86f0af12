package pace

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAQueueClaimsWhatItsCallersNeedAndNoSooner(t *testing.T) {
	const (
		interval = 100 * time.Millisecond
		span     = 4 * interval
		clock    = int64(1e12) // the nodes' time
	)
	now := time.Unix(1000, 0)
	type plan struct {
		slots  int64
		start  time.Duration // from the nodes' time
		prompt bool
		again  time.Duration // if nothing is claimed now
	}
	for title, c := range map[string]struct {
		waiting, trying int
		state           claimer
		granted         []stretch
		deadline        time.Duration
		want            plan
	}{
		"no callers":                    {},
		"tries take the saved-up slots": {trying: 3, want: plan{slots: 3, start: -span, prompt: true}},
		"but no more than the burst":    {trying: 9, want: plan{slots: 5, start: -span, prompt: true}},
		"a claim is open":               {trying: 1, state: claimer{open: true}},
		"its slots suffice":             {waiting: 2, granted: []stretch{{due: now, slots: 2}}},
		"a stretch is booked":           {waiting: 3, granted: []stretch{{due: now.Add(time.Second), slots: 1}}},
		"a pause after a refusal":       {trying: 1, state: claimer{pause: now.Add(time.Second)}, want: plan{again: time.Second}},
		"a waiter sits out an outage":   {waiting: 1, state: claimer{pause: now.Add(time.Second), outage: assert.AnError}, want: plan{again: time.Second}},
		"a try does not":                {trying: 1, state: claimer{pause: now.Add(time.Second), outage: assert.AnError}, want: plan{slots: 1, start: -span, prompt: true}},
		"unless it is a grace":          {trying: 1, state: claimer{pause: now.Add(time.Second), outage: assert.AnError, inGrace: true}, want: plan{again: time.Second}},
		"a waiter books at the mark": {
			waiting: 1, state: claimer{lastSeen: lastSeen{mark: clock + 500_000, free: now.Add(500 * time.Millisecond)}},
			want: plan{slots: 1, start: 500 * time.Millisecond},
		},
		"once that is within reach": {
			waiting: 1, state: claimer{lastSeen: lastSeen{free: now.Add(5 * time.Second)}},
			want: plan{again: 5*time.Second - interval - bookAhead},
		},
		"and not past its deadline": {
			waiting: 1, deadline: 200 * time.Millisecond, state: claimer{lastSeen: lastSeen{free: now.Add(500 * time.Millisecond)}},
		},
	} {
		limit := rate{interval: interval, burst: 5}
		q := &queue{pacer: new(pacer), id: queueID{limit: limit}, claimer: c.state, granted: grantedSlots{limit: limit, stretches: c.granted}}
		for range c.trying {
			q.trying.PushBack(&caller{})
		}
		for range c.waiting {
			waiter := &caller{}
			if c.deadline > 0 {
				waiter.deadline = now.Add(c.deadline)
			}
			q.waiting.PushBack(waiter)
		}

		var got plan
		claim, again := q.plan(now, func(string) int64 { return clock })
		if claim != nil {
			require.True(t, q.claimer.open, title)
			got = plan{slots: claim.call.slots, start: time.Duration(claim.call.start-clock) * time.Microsecond, prompt: claim.prompt}
		} else if !again.IsZero() {
			got.again = again.Sub(now)
		}
		assert.Equal(t, c.want, got, title)
	}
}

func TestASingleNodePicksTheStartItself(t *testing.T) {
	limit := rate{interval: time.Second, burst: 3}
	q := &queue{pacer: new(pacer), id: queueID{limit: limit}, oneNode: true, granted: grantedSlots{limit: limit}}
	q.trying.PushBack(&caller{})
	claim, _ := q.plan(time.Unix(1000, 0), nil)
	assert.Equal(t, stretchCall{slots: 1, interval: time.Second, span: 2 * time.Second, backlog: 2 * time.Second}, claim.call)
}
