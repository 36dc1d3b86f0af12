package transport

import (
	"context"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"
)

// receipt is what follows a batch whose writes need replicas' acknowledgements. It must go
// on the batch's own connection, as WAIT covers no other's writes. The epoch is read after
// the wait, so that it shows any replica which attached in time to acknowledge.
type receipt struct{ wait, replication, stats once }

func newReceipt(ctx context.Context, acks int, limit time.Duration) *receipt {
	return &receipt{
		wait:        once{redis.NewCmd(ctx, "wait", acks, max(limit.Milliseconds(), 1))}, // zero would be for ever
		replication: once{redis.NewCmd(ctx, "info", "replication")},
		stats:       once{redis.NewCmd(ctx, "info", "stats")},
	}
}

func (r *receipt) epoch() string {
	replication, _ := r.replication.Text() // a denial leaves the epoch unknown
	stats, _ := r.stats.Text()
	return epochOf(replication, stats)
}

// shortfall returns an error unless enough replicas acknowledged.
func (r *receipt) shortfall(acks int) error {
	got, err := r.wait.Int()
	if err != nil {
		return fmt.Errorf("WAIT: %w", err)
	}
	if got < acks {
		return fmt.Errorf("only %d of the %d replicas that are needed acknowledged it", got, acks)
	}
	return nil
}
