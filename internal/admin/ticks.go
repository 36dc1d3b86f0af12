package admin

import (
	"context"
	"time"

	"github.com/goredlock/go-redlock/internal/round"
	"github.com/goredlock/go-redlock/quorum"
	"github.com/goredlock/go-redlock/scripts"
)

// TickDone reports whether a job's tick is on record. A node that has it says no. The
// record went to a majority, so one of any majority has it.
func (c Client) TickDone(ctx context.Context, name string, tick time.Time) (bool, error) {
	key := c.Prefix + name
	answers, err := c.query(ctx, key, scripts.Tick{Key: key, At: tick}, round.Rules{Judge: quorum.RestartRule{}, Impatient: true})
	if quorum.Count(answers.Ballots).No > 0 {
		return true, nil
	}
	return false, err
}

// RecordTick puts a job's tick on record.
func (c Client) RecordTick(ctx context.Context, name string, tick time.Time) error {
	key := c.Prefix + name
	_, err := c.query(ctx, key, scripts.Tick{Key: key, At: tick, Record: true}, round.Rules{Judge: round.Held{}})
	return err
}
