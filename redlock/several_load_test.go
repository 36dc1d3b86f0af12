//go:build load

package redlock_test

import (
	"testing"
	"time"
)

// The time is virtual, but the waiter's thousands of rounds are too slow for CI.
func TestLockAllGetsInBetweenHoldsOfTenMinutes(t *testing.T) {
	requireLockAllGetsIn(t, 10*time.Minute, "a", "b")
}
