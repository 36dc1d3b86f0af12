// Package clock holds the time arithmetic that a lock's safety rests on: how
// long a key can be trusted, and how much of that time is left.
package clock

import "time"

// Source tells the time, as [time.Now] does.
type Source func() time.Time

// Drift is the allowance for a node's clock running faster than ours.
type Drift struct {
	Factor float64       // the share of a period by which the clocks may differ
	Fixed  time.Duration // added to every period, for the precision of expiry
}

// Of returns the allowance for a period, rounded up.
func (d Drift) Of(period time.Duration) time.Duration {
	exact := float64(period) * d.Factor
	share := time.Duration(exact)
	if float64(share) < exact {
		share++
	}
	return share + d.Fixed
}

// ValidUntil returns the time until which a key can be trusted to exist, if the
// request that gave it ttl was sent no earlier than sent.
func (d Drift) ValidUntil(sent time.Time, ttl time.Duration) time.Time {
	return sent.Add(ttl - d.Of(ttl))
}

// Left returns the time from now to deadline, negative once it has passed.
//
// It believes whichever of the monotonic and the wall clock has run further. The
// first stands still while the host is suspended, and the second can be set back.
func Left(now, deadline time.Time) time.Duration {
	return min(deadline.Sub(now), deadline.Round(0).Sub(now.Round(0)))
}
