package admin

import (
	"context"
	"time"

	"github.com/goredlock/go-redlock/internal/format"
	"github.com/goredlock/go-redlock/internal/round"
	"github.com/goredlock/go-redlock/quorum"
	"github.com/goredlock/go-redlock/scripts"
)

// View is what one node has of a lock.
type View struct {
	Node string
	Err  error
	scripts.InspectReply
}

// Inspect asks every node about a name. It returns their views even with an error.
func (c Client) Inspect(ctx context.Context, name string) ([]View, error) {
	key := c.Prefix + name
	answers, err := round.Ask(ctx, c.Nodes, key, scripts.Inspect{Key: key}, round.Everyone{})
	views := make([]View, len(answers.Ballots))
	for i, ballot := range answers.Ballots {
		reply, err := answers.Reply(i)
		if ballot.Vote == quorum.Pending {
			err = ctx.Err()
		}
		views[i] = View{Node: c.Nodes.Nodes[i].Name(), Err: err, InspectReply: scripts.ReadInspect(reply)}
	}
	return views, err
}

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
