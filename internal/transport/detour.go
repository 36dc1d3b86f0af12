package transport

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/goredlock/go-redlock/internal/cluster"
	"github.com/goredlock/go-redlock/scripts"
)

// Detour is how a command that a Cluster turned away is to be sent again.
type Detour struct {
	// Asking is set for a shard that is still importing the key's slot.
	Asking bool
	// Narrow is set while the slot moves. A script whose side keys are missing is refused then.
	Narrow bool
	// begun is set if it may have run in part, as when its script was stopped on the way.
	begun bool
}

// redirect says where to send the commands that the shard turned away.
func (c *conn) redirect(ctx context.Context, batch []Command, results []Result) {
	for i := range results {
		r, command := &results[i], &batch[i]
		if r.Err == nil && command.Frees && command.begun { // it found nothing left
			r.Reply.Status = scripts.Granted
		}
		if r.Err == nil || r.Barred {
			continue
		}
		r.Unapplied = r.Unapplied && !command.begun
		detour := Detour{Narrow: command.Narrow, begun: !r.Unapplied}
		if addr, moved := redis.IsMovedError(r.Err); moved {
			r.Shard = c.follow(ctx, command.Key, addr, true)
		} else if addr, ask := redis.IsAskError(r.Err); ask {
			r.Shard, detour.Asking = c.follow(ctx, command.Key, addr, false), true
		} else if _, narrows := scripts.Narrow(command.Call); narrows && !command.Narrow && (stoppedByMove(r.Err) || redis.IsTryAgainError(r.Err)) {
			// From the owner again, as only it can say that the key has left.
			r.Shard, detour.Narrow = c.Route(command.Key), true
		} else {
			if redis.IsClusterDownError(r.Err) {
				c.startSurveying(ctx)
				c.refreshSoon()
			}
			continue
		}
		r.Detour = new(detour)
	}
}

// stoppedByMove reports whether a shard stopped a script at a key that it lacks, as the slot is
// moving. From Redis 7.4, it has other words if the script's command had several keys.
func stoppedByMove(err error) bool {
	return isReply(err) && (strings.Contains(err.Error(), "non local key") || strings.Contains(err.Error(), "during rehashing of the slot"))
}

// follow returns the shard to which this one has redirected a key, with MOVED if it is for good.
func (c *conn) follow(ctx context.Context, key, addr string, forGood bool) int {
	c.startSurveying(ctx)
	shard, retired := c.Follow(key, cluster.Reachable(addr, c.addrOf(c.Snapshot(c.shard))), forGood, time.Now())
	c.retire(retired)
	if forGood {
		c.refreshSoon()
	}
	return shard
}

// passOn redirects a batch for a shard that owns no slot, without asking it: it may be gone.
func (c *conn) passOn(ctx context.Context, batch []Command, results []Result) error {
	if !c.HasOwners() {
		if err := c.refresh(ctx); err != nil {
			return err
		}
	}
	for i := range batch {
		results[i] = Result{
			Err:   fmt.Errorf("no shard serves slot %d", cluster.Slot(batch[i].Key)),
			Shard: c.Route(batch[i].Key), Detour: &Detour{Narrow: batch[i].Narrow},
		}
		if results[i].Shard == c.shard {
			c.refreshSoon()
		}
	}
	return nil
}
