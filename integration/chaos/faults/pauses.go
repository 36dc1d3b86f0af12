package faults

import (
	"cmp"
	"time"

	"github.com/goredlock/go-redlock/integration/chaos/history"
)

// These figures are those of the manual. They are not taken from the library, which is on trial.
const (
	defaultHorizon = 10 * time.Second
	longestLag     = 5 * time.Second
	// graceMargin covers the drift, the rounding of an uptime, and the lag of Sentinels or a Cluster.
	graceMargin = 3 * time.Second
)

// Horizon returns that of the workers.
func (t *Target) Horizon() time.Duration { return cmp.Or(t.Config.Horizon, defaultHorizon) }

// lag is for how long an address may lead different clients to different servers.
func (t *Target) lag() time.Duration { return min(longestLag, t.Horizon()/2) }

// pause is the longest that a server which has forgotten may grant nothing: by default
// 13 s, and 18 s behind an address.
func (t *Target) pause() time.Duration {
	if t.Kind.HasAddress() {
		return t.Horizon() + graceMargin + t.lag()
	}
	return t.Horizon() + graceMargin
}

// PausedUntil returns the time by which every grace so far must be over.
func (t *Target) PausedUntil() (end history.Time) {
	for _, l := range t.Lapses {
		if l.Cause != history.Expiry {
			end = max(end, l.To+t.pause())
		}
	}
	return end
}
