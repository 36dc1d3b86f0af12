package transport

import (
	"context"
	"fmt"
	"net"
	"strings"

	"github.com/redis/go-redis/v9"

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
func (c *conn) redirect(batch []Command, results []Result) {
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
			r.Shard = c.shards.follow(command.Key, c.complete(addr), true)
			c.shards.updateSoon()
		} else if addr, ask := redis.IsAskError(r.Err); ask {
			r.Shard, detour.Asking = c.shards.follow(command.Key, c.complete(addr), false), true
		} else if _, narrows := scripts.Narrow(command.Call); narrows && !command.Narrow && (stoppedByMove(r.Err) || redis.IsTryAgainError(r.Err)) {
			// From the owner again, as only it can say that the key has left.
			r.Shard, detour.Narrow = c.Route(command.Key), true
		} else {
			if redis.IsClusterDownError(r.Err) {
				c.shards.updateSoon()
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

// complete returns a form that can be dialled of an address in this shard's MOVED or ASK.
func (c *conn) complete(addr string) string {
	// Redis writes an IPv6 host there without its brackets.
	if colon := strings.LastIndexByte(addr, ':'); colon >= 0 && addr[0] != '[' {
		addr = net.JoinHostPort(addr[:colon], addr[colon+1:])
	}
	s := c.shards.look(c.shard)
	if s.given != nil {
		return reachable(addr, s.given.WithTimeout(c.IOTimeout).Options().Addr)
	}
	return reachable(addr, s.primary)
}

// passOn redirects a batch for a shard that owns no slot, without asking it: it may be gone.
func (c *conn) passOn(ctx context.Context, batch []Command, results []Result) error {
	if c.shards.owners.Load() == nil {
		if err := c.shards.update(ctx); err != nil {
			return err
		}
	}
	for i := range batch {
		results[i] = Result{
			Err:   fmt.Errorf("no shard serves slot %d", Slot(batch[i].Key)),
			Shard: c.Route(batch[i].Key), Detour: &Detour{Narrow: batch[i].Narrow},
		}
		if results[i].Shard == c.shard {
			c.shards.updateSoon()
		}
	}
	return nil
}
