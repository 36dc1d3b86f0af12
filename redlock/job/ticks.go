package job

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"time"

	"github.com/goredlock/go-redlock/internal/pause"
	"github.com/goredlock/go-redlock/internal/round"
	"github.com/goredlock/go-redlock/quorum"
	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/scripts"
)

// recordAgainAfter is the pause between tries at recording a tick.
const recordAgainAfter = 100 * time.Millisecond

//go:embed ticks.lua
var ticksSource string

var ticksScript = scripts.New(ticksSource)

// ticksCall records the tick or, without record, is granted if the tick is not on record.
func (c *call) ticksCall(record bool) scripts.Call {
	return ticksScript.With([]string{scripts.SideKey(c.key, "ticks")}, c.tick.UnixMilli(), record)
}

// anyRecord is the judge of a look-up, in which a node that has the tick says no. One no
// decides. A majority of yeses does not, as those nodes may have lost what a slower one has.
type anyRecord struct{}

func (anyRecord) Verdict(ballots []quorum.Ballot) quorum.Vote {
	if quorum.Count(ballots).No > 0 {
		return quorum.No
	}
	return round.Everyone{}.Verdict(ballots)
}

// tickDone reports whether any node that answers has the tick on record.
func (c *call) tickDone(ctx context.Context) (bool, error) {
	answers, err := c.engine.Ask(ctx, c.key, c.ticksCall(false), anyRecord{})
	if quorum.Count(answers.Ballots).No > 0 {
		return true, nil
	}
	return false, err
}

// recordTick is called under the lock, so that the next holder finds the tick. It tries
// at least once, as the work is done whatever has become of ctx, and for a TTL at
// most, as nodes that are out of memory refuse it and still renew the lock.
func (c *call) recordTick(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, c.settings.TTL)
	defer cancel()
	for {
		_, err := c.engine.Ask(context.WithoutCancel(ctx), c.key, c.ticksCall(true), round.Held{})
		if err == nil {
			return nil
		}
		again := !errors.Is(err, redlock.ErrClosed) && pause.For(ctx, nil, recordAgainAfter)
		if !again {
			return fmt.Errorf("job: %q succeeded, but its tick was not recorded and may run again: %w", c.name, err)
		}
	}
}
