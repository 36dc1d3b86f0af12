package redlockgocron

import (
	"slices"

	"github.com/goredlock/go-redlock/redlock"
)

// exclusiveByDefault returns a copy of opts that first undoes a client's default of a
// shared lock or permits.
func exclusiveByDefault(opts []redlock.LockOption) []redlock.LockOption {
	return append([]redlock.LockOption{redlock.WithExclusive()}, opts...)
}

// admitsSeveral reports whether opts ask for a shared lock or permits. It leaves any
// other mistake in them for TryLock to report.
func admitsSeveral(c *redlock.Client, opts []redlock.LockOption) bool {
	// TryLock ignores the maximum wait, and a minimum hold would make these kinds an
	// error like any other.
	opts = append(slices.Clip(opts), redlock.WithMaxWait(0), redlock.WithMinHold(0))
	settings, err := c.Settings("any name", opts...)
	return err == nil && settings.Kind != redlock.KindExclusive
}
