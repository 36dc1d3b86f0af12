package wait

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/goredlock/go-redlock/internal/node"
	"github.com/goredlock/go-redlock/quorum"
	"github.com/goredlock/go-redlock/scripts"
)

// refusal is a no as acquire.lua gives it.
func refusal(obstacle string, ticket, ahead int64, wait time.Duration) node.Answer {
	return node.Answer{Vote: quorum.No, Reply: scripts.Reply{Fields: scripts.Fields{obstacle, ticket, ahead, wait.Microseconds()}}}
}

func heldBy(value string) node.Answer { return refusal(value, 0, 0, 0) }

func TestOnlyWhatAMajorityNamesIsAHolder(t *testing.T) {
	for title, c := range map[string]struct {
		answers   []node.Answer
		obstacles []string
		isHolder  bool
	}{
		"one holder":           {[]node.Answer{heldBy("a"), heldBy("a"), yes}, []string{"a"}, true},
		"rivals":               {[]node.Answer{heldBy("b"), heldBy("a"), yes}, []string{"a", "b"}, false},
		"a silent node":        {[]node.Answer{heldBy("a"), unknown, yes}, []string{"a"}, false},
		"all permits taken":    {[]node.Answer{offering(no), offering(no), yes}, []string{"rl1-slots:7"}, true},
		"a permit may be free": {[]node.Answer{offering(no, 1), offering(no, 2), yes}, []string{"rl1-slots:7"}, false},
	} {
		obstacles, isHolder := obstaclesOf(answered(c.answers).Worst())
		assert.Equal(t, c.obstacles, obstacles, title)
		assert.Equal(t, c.isHolder, isHolder, title)
	}
}

func TestAWaiterPollsOnlyWhereNoWakeUpWillCome(t *testing.T) {
	const ours, foreign, ms = "rl1:x:id:", "theirs", time.Millisecond
	for title, c := range map[string]struct {
		answer    node.Answer
		listening bool
		still     time.Duration
		want      time.Duration // to within the jitter
	}{
		"behind one of ours":           {refusal(ours, 1, 0, 0), true, 0, heartbeat},
		"without a subscription":       {refusal(ours, 1, 0, 0), false, 0, fastestPoll},
		"behind another library":       {refusal(foreign, 1, 0, 0), true, 0, fastestPoll},
		"slower while nothing moves":   {refusal(foreign, 1, 0, 0), true, 200 * ms, 50 * ms},
		"up to a bound":                {refusal(foreign, 1, 0, 0), true, time.Hour, slowestPoll},
		"slower further back":          {refusal(foreign, 1, 4, 0), true, 0, 5 * fastestPoll},
		"but always to keep its place": {refusal(foreign, 1, 1000, 0), true, time.Hour, heartbeat},
		"when the holder expires":      {refusal(ours, 1, 0, 30*ms), true, 0, 30 * ms},
		"in an outage":                 {unknown, true, 0, fastestPoll},
	} {
		pause := seenIn(answered([]node.Answer{c.answer})).pause(c.listening, c.still)
		assert.InEpsilon(t, c.want, pause, 0.13, title)
	}
}

func TestAWaiterTakesTheHighestTicketThatItWasIssued(t *testing.T) {
	issued := func(ticket int64) node.Answer { return refusal("holder", ticket, 0, 0) }
	full := node.Answer{Vote: quorum.No, Reply: scripts.Reply{Status: scripts.Full}}
	for title, c := range map[string]struct {
		had     int64
		answers []node.Answer
		want    place
		full    bool
	}{
		"the nodes agree":    {answers: []node.Answer{issued(5), issued(5), unknown}, want: place{ticket: 5}},
		"they differ":        {answers: []node.Answer{issued(5), issued(7), issued(6)}, want: place{ticket: 7, disputed: true}},
		"it was settled":     {had: 3, answers: []node.Answer{issued(5), issued(7), no}, want: place{ticket: 3}},
		"no line has room":   {answers: []node.Answer{full, full, unknown}, full: true},
		"one line has room":  {answers: []node.Answer{full, full, issued(5)}, want: place{ticket: 5, disputed: true}},
		"nobody gave a word": {answers: []node.Answer{unknown, unknown, unknown}},
	} {
		w := waiter{place: place{id: "p", ticket: c.had}}
		w.settleTicket(answered(c.answers))
		c.want.id = "p"
		assert.Equal(t, c.want, w.place, title)
		assert.Equal(t, c.full, w.full, title)
	}
}

func TestAWaiterForSeveralNamesReservesOnlyAfterAMissedChance(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := waiter{place: place{id: "p", ticket: 9}}
		for i, step := range []struct {
			after time.Duration
			a, b  node.Answer
			want  []int64 // the ticket that it keeps in each name's line
		}{
			{0, yes, no, []int64{0, 9}},
			{time.Hour, yes, no, []int64{0, 9}}, // b's holder may want a too
			{0, no, yes, []int64{9, 9}},         // b came free, but a was gone
			{firstReservation - 1, yes, no, []int64{9, 9}},
			{1, yes, no, []int64{0, 9}},
			{0, no, yes, []int64{9, 9}}, // another miss, and a longer reservation
			{reservationGrowth*firstReservation - 1, yes, no, []int64{9, 9}},
			{0, yes, unknown, []int64{9, 0}},
		} {
			time.Sleep(step.after)
			assert.Equal(t, step.want, w.ticketsAfter(answered([]node.Answer{step.a}, []node.Answer{step.b})), "step %d", i)
		}
	})
}
