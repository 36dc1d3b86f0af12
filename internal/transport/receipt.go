package transport

import (
	"context"
	"errors"
	"fmt"
	"time"
)

var errNoEpoch = errors.New("acknowledgements need the replication and stats sections of INFO, which it does not give")

// receipt is what follows a batch that grants, renews or looks up a record, on the same connection. It shows
// whether the reign went on: whether the server evicted a key meanwhile or, with acknowledgements,
// whether a replica attached in time to give one. WAIT covers no other connection's writes.
// A server that does not count its evictions has to show that it still cannot evict.
type receipt struct {
	acks                             int
	wait, replication, stats, memory once // those that it needs
}

// askReceipt adds a receipt's commands to the pipeline.
func (c *conn) askReceipt(ctx context.Context, acks int) receipt {
	r, before := receipt{acks: acks}, c.link.info
	ask := func(args ...any) once {
		cmd := c.encoder.cmds.generic(ctx, args...)
		c.cmds = append(c.cmds, cmd)
		return cmd
	}
	if acks > 0 {
		r.wait = c.waitFor(ctx, acks)
		c.cmds = append(c.cmds, r.wait)
		r.replication = ask("info", "replication")
	}
	// Where there is a count, the memory policy is no guide, as it can be changed and put back at any moment.
	if acks > 0 || before.Evicted != "" {
		r.stats, c.link.statsRead = ask("info", "stats"), time.Now()
	}
	if before.Evicted == "" && before.showsPolicy {
		r.memory = ask("info", "memory")
	}
	return r
}

// waitFor returns a WAIT that ends within the node time-out.
func (c *conn) waitFor(ctx context.Context, replicas int) once {
	return c.encoder.cmds.generic(ctx, "wait", replicas, max((c.Timeout/2).Milliseconds(), 1)) // zero would be for ever
}

// confirms reports whether the server is as it was before the batch. An error confirms nothing.
func (r *receipt) confirms(before *Info) bool {
	stats := r.stats.text()
	if r.acks > 0 && epochOf(r.replication.text(), stats) != before.Epoch {
		return false
	}
	if memory := r.memory.text(); r.memory.Cmd != nil && (memory == "" || canEvict(memory) != before.Evicts) {
		return false
	}
	return r.stats.Cmd == nil || infoField(stats, "evicted_keys") == before.Evicted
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
