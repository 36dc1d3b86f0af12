package transport

import (
	"context"
	"errors"
	"fmt"

	"github.com/redis/go-redis/v9"
)

var errNoEpoch = errors.New("acknowledgements need the replication and stats sections of INFO, which it does not give")

// receipt is what follows a batch that grants, renews or looks up a record, on the same connection. It shows
// whether the reign went on: whether the server evicted a key meanwhile or, with acknowledgements,
// whether a replica attached in time to give one. WAIT covers no other connection's writes.
type receipt struct {
	acks                     int
	wait, replication, stats once
}

// askReceipt adds a receipt's commands to the pipeline.
func (c *conn) askReceipt(ctx context.Context, r *receipt) {
	if r.acks > 0 {
		r.wait = c.waitFor(ctx, r.acks)
		r.replication = once{redis.NewCmd(ctx, "info", "replication")}
		c.cmds = append(c.cmds, r.wait, r.replication)
	}
	r.stats = once{redis.NewCmd(ctx, "info", "stats")}
	c.cmds = append(c.cmds, r.stats)
}

// waitFor returns a WAIT that ends within the node time-out.
func (c *conn) waitFor(ctx context.Context, replicas int) once {
	return once{redis.NewCmd(ctx, "wait", replicas, max((c.Timeout/2).Milliseconds(), 1))} // zero would be for ever
}

// confirms reports whether the server is as it was before the batch.
func (r *receipt) confirms(before *Info) bool {
	stats, _ := r.stats.Text() // an error confirms nothing that was known
	if r.acks > 0 {
		replication, _ := r.replication.Text()
		if epochOf(replication, stats) != before.Epoch {
			return false
		}
	}
	return infoField(stats, "evicted_keys") == before.Evicted
}

// shortfall returns an error unless enough replicas acknowledged.
func (r *receipt) shortfall() error {
	if r.acks == 0 {
		return nil
	}
	got, err := r.wait.Int()
	if err != nil {
		return fmt.Errorf("WAIT: %w", err)
	}
	if got < r.acks {
		return fmt.Errorf("only %d of the %d replicas that are needed acknowledged it", got, r.acks)
	}
	return nil
}

// CannotAck returns why the server could not have a lock acknowledged by that many replicas, or nil.
func (i *Info) CannotAck(acks int) error {
	switch {
	case acks == 0:
		return nil
	case i.Epoch == "":
		return errNoEpoch
	case i.Replicas < acks:
		return fmt.Errorf("it has %d replicas, and %d must acknowledge a lock", i.Replicas, acks)
	default:
		return nil
	}
}
