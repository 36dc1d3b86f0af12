package admin

import (
	"context"
	"time"

	"github.com/goredlock/go-redlock/internal/round"
	"github.com/goredlock/go-redlock/scripts"
)

// proclaimEvery keeps a term's record from expiring, and puts it back on nodes that lost it.
const proclaimEvery = 5 * time.Second

// Proclaim keeps a hold's term on record for followers, until held ends or resign is called.
// Nothing waits for the nodes, as followers can do without the record. The resignation is
// queued ahead of a release that follows it, so a process may exit once that has returned.
func (c Client) Proclaim(held context.Context, claim scripts.Claim, term int64) (resign func()) {
	call := scripts.Proclaim{Claim: claim, Term: term}
	c.tell(call)
	leading, stop := context.WithCancel(held)
	resigned := make(chan struct{})
	go func() {
		defer close(resigned)
		for {
			select {
			case <-time.After(proclaimEvery):
				c.tell(call)
			case <-leading.Done():
				call.Ended = true
				c.tell(call)
				return
			}
		}
	}()
	return func() {
		stop()
		<-resigned
	}
}

func (c Client) tell(call scripts.Proclaim) {
	c.newRound(call.Key, call).Start(round.Rules{Judge: round.Held{}})
}
