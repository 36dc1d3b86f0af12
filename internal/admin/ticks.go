package admin

import (
	"context"
	"time"

	"github.com/goredlock/go-redlock/internal/round"
	"github.com/goredlock/go-redlock/quorum"
	"github.com/goredlock/go-redlock/scripts"
)

// anyRecord is the judge of a look-up, in which a node that has the tick says no. One no
// decides. A majority of yeses does not, as those nodes may have lost what a slower one has.
type anyRecord struct{}

func (anyRecord) Verdict(ballots []quorum.Ballot) quorum.Vote {
	if quorum.Count(ballots).No > 0 {
		return quorum.No
	}
	return everyone{}.Verdict(ballots)
}

// TickDone reports whether any node that answers has a job's tick on record.
func (c Client) TickDone(ctx context.Context, name string, tick time.Time) (bool, error) {
	key := c.Prefix + name
	answers, err := c.query(ctx, key, scripts.Tick{Key: key, At: tick}, round.Rules{Judge: anyRecord{}})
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
