package lease

import (
	"time"

	"github.com/goredlock/go-redlock/clock"
	"github.com/goredlock/go-redlock/internal/record"
	"github.com/goredlock/go-redlock/internal/watchdog"
)

// The minimum and the maximum hold. The nodes keep the minimum: a release keeps the name
// closed for what remains of it.

const never = watchdog.Never

// limits is what a lease knows of its minimum and maximum hold.
type limits struct {
	began time.Time
	// records has one for each name, if the minimum hold is on record.
	records []record.Record
}

// keyLife is the expiry that an acquire asks for. The hold starts within a TTL, so the key
// outlasts the minimum hold even if the holder dies.
func (c *Client) keyLife(t *Terms) time.Duration { return t.TTL + c.withDrift(t.MinHold) }

// withDrift returns how long a node must count for d to be sure to have passed.
func (c *Client) withDrift(d time.Duration) time.Duration {
	if d == 0 {
		return 0
	}
	return d + c.Rules.Drift.Of(d)
}

// StartWork counts the minimum and the maximum hold from now.
func (l *Lease) StartWork() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if now := l.now(); l.check(now) == nil {
		l.begin(now)
	}
}

// begin needs l.mu.
func (l *Lease) begin(now time.Time) {
	if l.limits != nil {
		l.limits.began = now
	} else if l.terms.MinHold != 0 || l.terms.MaxHold != 0 {
		l.limits = &limits{began: now}
	}
}

// minHoldLeft is what remains of the minimum hold, as a node is to count it. It needs l.mu.
func (l *Lease) minHoldLeft(now time.Time) time.Duration {
	if l.terms.MinHold == 0 {
		return 0
	}
	return max(0, l.client.withDrift(l.terms.MinHold)-now.Sub(l.limits.began))
}

// holdLeft is what remains of the maximum hold. It needs l.mu.
func (l *Lease) holdLeft(now time.Time) time.Duration {
	if l.terms.MaxHold == 0 {
		return never
	}
	return clock.Left(now, l.limits.began.Add(l.terms.MaxHold))
}
