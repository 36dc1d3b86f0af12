package lease

import (
	"time"

	"github.com/goredlock/go-redlock/internal/node"
	"github.com/goredlock/go-redlock/internal/reign"
)

// bestEffort asks nothing of a server.
var bestEffort reign.Need

// Need returns what a lock on these terms asks of a server's reign.
func (c *Client) Need(t *Terms) *reign.Need {
	switch {
	case t.BestEffort:
		return &bestEffort
	case c.RestartStrict && t.TTL > c.Rules.Horizon:
		return new(c.Rules.Need(t.TTL))
	default:
		return &c.need
	}
}

// reliance is the longest that the lease relies on a key which was given that life.
func (l *Lease) reliance(life time.Duration) time.Duration {
	if l.need.Horizon == 0 {
		return life
	}
	return min(life, l.need.Horizon)
}

// validUntil returns the end of validity that a round offers, if it is sent at a time.
func (l *Lease) validUntil(sent time.Time, life time.Duration) time.Time {
	return l.client.Rules.Drift.ValidUntil(sent, l.reliance(life))
}

// vouchedUntil cuts that short for a server that may have been replaced since the authority named it.
func (l *Lease) vouchedUntil(offer time.Time, p *node.Process) time.Time {
	if l.need.Horizon == 0 || !p.Reign.Replicated {
		return offer
	}
	return earlier(offer, l.client.Rules.Drift.ValidUntil(p.Reign.Vouched, l.need.Horizon))
}

// lifeLeft is the expiry that the watchdog asks for. A lease that is not to be renewed only has
// the rest of its TTL confirmed. A mere read would not do, as the key might be about to expire.
// It needs l.mu.
func (l *Lease) lifeLeft(now time.Time) time.Duration {
	if l.expires == nil {
		return l.terms.TTL
	}
	return min(max(l.expires.Sub(now), 0).Truncate(time.Millisecond)+time.Millisecond, l.terms.TTL)
}

// lastValid returns the end of validity that no confirmation moves. It needs l.mu, and l.expires set.
func (l *Lease) lastValid() time.Time { return l.expires.Add(-l.client.Rules.Drift.Of(l.terms.TTL)) }

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
