package admin

import (
	"context"
	"time"

	"github.com/goredlock/go-redlock/internal/format"
	"github.com/goredlock/go-redlock/internal/round"
	"github.com/goredlock/go-redlock/scripts"
)

// Revoke releases the hold with this value by force. left is the most time that the hold
// may have without a renewal.
func (c Client) Revoke(ctx context.Context, name, value string, left time.Duration) error {
	key := c.Prefix + name
	// The holder learns of it, or loses its majority, within its TTL.
	call := scripts.Revoke{Claim: scripts.Claim{Key: key, Value: value}, For: 2*left + time.Minute}
	if holder, ours := format.ParseValue(value); ours {
		call.StandIn = format.StandIn(value)
		if holder.Horizon > 0 {
			call.Longest = holder.Horizon + time.Millisecond // the holder has allowed for drift
		}
	}
	_, err := round.Ask(ctx, c.Nodes, key, call, round.Everyone{})
	return err
}
