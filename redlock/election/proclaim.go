package election

import (
	"context"
	_ "embed"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/goredlock/go-redlock/internal/core"
	"github.com/goredlock/go-redlock/internal/pause"
	"github.com/goredlock/go-redlock/internal/round"
	"github.com/goredlock/go-redlock/scripts"
)

// proclaimEvery keeps a term's record from expiring, and puts it back on nodes that lost it.
const proclaimEvery = 5 * time.Second

//go:embed proclaim.lua
var proclaimSource string

var proclaimScript = scripts.New(proclaimSource)

// record is what a leader has stored about its term.
type record struct {
	term  int64
	ended bool
	value string // of the leader's hold
}

// parseRecord returns the zero record for any text that proclaim.lua did not write.
func parseRecord(text string) record {
	fields := strings.SplitN(text, ":", 3)
	term, err := strconv.ParseInt(fields[0], 10, 64)
	if err != nil || len(fields) != 3 {
		return record{}
	}
	return record{term: term, ended: fields[1] == "1", value: fields[2]}
}

// keysOf returns a lock's key and that of its leader's record.
func keysOf(key string) []string { return []string{key, scripts.SideKey(key, "leader")} }

// proclaim keeps a hold's term on record for followers, until held ends or resign is called.
// Nothing waits for the nodes, as followers can do without the record. The resignation is
// queued ahead of a release that follows it, so a process may exit once that has returned.
func proclaim(held context.Context, engine *core.Client, key, value string, term int64) (resign func()) {
	send := func(ended bool) {
		call := proclaimScript.With(keysOf(key), value, term, ended, scripts.WatchChannel(key), scripts.WatchMessage)
		round.NewQuery(engine.Nodes(), key, call).Start(round.Rules{Judge: round.Held{}})
	}
	send(false)
	leading, stop := context.WithCancel(held)
	var repeating sync.WaitGroup
	repeating.Go(func() {
		for pause.For(leading, nil, proclaimEvery) {
			send(false)
		}
		send(true)
	})
	return func() {
		stop()
		repeating.Wait()
	}
}
