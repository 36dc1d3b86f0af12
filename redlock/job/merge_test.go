package job

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/scripts"
)

func TestTheNodesHistoriesAreMerged(t *testing.T) {
	const running, succeeded, failed = redlock.RunRunning, redlock.RunSucceeded, redlock.RunFailed
	// run is a member of the history and its score. Its id is also the value of its lock.
	run := func(id string, tick, score int64, state redlock.RunState) scripts.Fields {
		return scripts.Fields{entry{Run: Run{Tick: time.UnixMilli(tick), State: state}, id: id, hold: digest(id)}.encode(), score}
	}
	done := func(tick int64) scripts.Fields { return scripts.Fields{fmt.Sprint(tick), tick} }
	node := func(holder string, members ...scripts.Fields) scripts.Fields {
		reply := scripts.Fields{holder}
		for _, member := range members {
			reply = append(reply, member...)
		}
		return reply
	}
	type nodes = []scripts.Fields
	for title, c := range map[string]struct {
		nodes nodes
		want  []string
	}{
		"nothing":                      {nodes{node(""), node("")}, nil},
		"one node is enough":           {nodes{node(""), node("", run("a", 1, 10, failed))}, []string{"1 failed"}},
		"an end outranks its start":    {nodes{node("", run("a", 1, 10, failed)), node("", run("a", 1, 10, running))}, []string{"1 failed"}},
		"whichever node comes first":   {nodes{node("", run("a", 1, 10, running)), node("", run("a", 1, 10, failed))}, []string{"1 failed"}},
		"any node's lock shows life":   {nodes{node("", run("a", 1, 10, running)), node("a")}, []string{"1 running"}},
		"another's lock does not":      {nodes{node("b", run("a", 1, 10, running))}, []string{"1 died"}},
		"a tick and its run are one":   {nodes{node("", run("a", 1, 10, succeeded), done(1))}, []string{"1 succeeded"}},
		"a run that is about to end":   {nodes{node("a", run("a", 1, 10, running), done(1))}, []string{"1 running"}},
		"a tick whose run is missing":  {nodes{node("", done(2), done(1))}, []string{"2 succeeded", "1 succeeded"}},
		"a success follows a failure":  {nodes{node("", run("a", 1, 10, failed), run("b", 1, 11, failed), done(1))}, []string{"1 succeeded", "1 failed", "1 failed"}},
		"the order is that of running": {nodes{node("", run("a", 2, 10, failed), run("b", 1, 11, failed))}, []string{"1 failed", "2 failed"}},
		"the highest score counts":     {nodes{node("", run("a", 2, 12, failed), run("b", 1, 11, failed)), node("", run("a", 2, 10, failed))}, []string{"2 failed", "1 failed"}},
		"foreign members are skipped":  {nodes{node("", scripts.Fields{"rl9 what", int64(5)}, done(1))}, []string{"1 succeeded"}},
	} {
		h := newHistory()
		for _, reply := range c.nodes {
			h.add(reply)
		}
		var got []string
		for _, r := range h.list() {
			got = append(got, fmt.Sprint(r.Tick.UnixMilli(), " ", r.State))
		}
		assert.Equal(t, c.want, got, title)
	}
}
