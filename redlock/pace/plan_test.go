package pace

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAQueueClaimsWhatItsCallersNeedAndNoSooner(t *testing.T) {
	const ms = time.Millisecond
	now := time.Unix(1000, 0)
	type plan struct {
		least, most int64
		ahead       time.Duration
		again       time.Duration // if nothing is claimed now
	}
	soon, later := lastSeen{at: now, free: now.Add(500 * ms)}, lastSeen{at: now, free: now.Add(5 * time.Second)}
	for title, c := range map[string]struct {
		waiting, trying []int64 // their costs
		state           claimer
		granted         []stretch
		deadline        time.Duration
		want            plan
	}{
		"no callers":                  {},
		"tries book nothing":          {trying: []int64{1, 1, 1}, want: plan{least: 1, most: 3}},
		"the first needs all of its":  {trying: []int64{2, 3}, want: plan{least: 2, most: 5}},
		"a claim is open":             {trying: []int64{1}, state: claimer{open: true}},
		"its slots suffice":           {waiting: []int64{1, 1}, granted: []stretch{{due: now, slots: 2}}},
		"a stretch is booked":         {waiting: []int64{1, 1}, granted: []stretch{{due: now.Add(time.Second), slots: 1}}},
		"a pause after a refusal":     {trying: []int64{1}, state: claimer{pause: now.Add(time.Second)}, want: plan{again: time.Second}},
		"a waiter sits out an outage": {waiting: []int64{1}, state: claimer{pause: now.Add(time.Second), outage: assert.AnError}, want: plan{again: time.Second}},
		"a try does not":              {trying: []int64{1}, state: claimer{pause: now.Add(time.Second), outage: assert.AnError}, want: plan{least: 1, most: 1}},
		"unless it is a grace":        {trying: []int64{1}, state: claimer{pause: now.Add(time.Second), outage: assert.AnError, inGrace: true}, want: plan{again: time.Second}},
		"a waiter books":              {waiting: []int64{1}, state: claimer{lastSeen: soon}, want: plan{least: 1, most: 1, ahead: bookAhead}},
		"a costly one further":        {waiting: []int64{4}, state: claimer{lastSeen: soon}, want: plan{least: 4, most: 4, ahead: bookAhead + 300*ms}},
		"once that is within reach":   {waiting: []int64{1}, state: claimer{lastSeen: later}, want: plan{again: 5*time.Second - bookAhead}},
		"and not past its deadline":   {waiting: []int64{1}, deadline: 200 * ms, state: claimer{lastSeen: soon}},
		"but a rival may give way": {
			waiting: []int64{1}, state: claimer{lastSeen: lastSeen{at: now.Add(-keepIdle), free: later.free, mayOpen: true}},
			want: plan{least: 1, most: 1, ahead: bookAhead},
		},
	} {
		limit := rate{interval: 100 * ms, burst: 5}
		q := &queue{pacer: new(pacer), id: queueID{limit: limit}, claimer: c.state, granted: grantedSlots{limit: limit, stretches: c.granted}}
		for i, cost := range slices.Concat(c.trying, c.waiting) {
			who, callers := &caller{options: options{cost: cost}}, &q.waiting
			if i < len(c.trying) {
				callers = &q.trying
			} else if c.deadline > 0 {
				who.deadline = now.Add(c.deadline)
			}
			callers.PushBack(who)
			q.wanted += cost
		}
		var got plan
		if d, again := q.plan(now); d != nil {
			got = plan{least: d.least, most: d.most, ahead: d.ahead}
		} else if !again.IsZero() {
			got.again = again.Sub(now)
		}
		assert.Equal(t, c.want, got, title)
	}
}
