package clock_test

import (
	"math/rand/v2"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/clock"
)

func TestValidityIsTheTTLLessDrift(t *testing.T) {
	drift, sent := clock.Drift{Factor: 0.01, Fixed: 2 * time.Millisecond}, time.Now()
	assert.Equal(t, 9898*time.Millisecond, drift.ValidUntil(sent, 10*time.Second).Sub(sent))
}

func TestValidityEndsBeforeAFastNodeExpiresTheKey(t *testing.T) {
	r, sent := rand.New(rand.NewPCG(1, 1)), time.Now()
	for range 10_000 {
		drift, ttl := clock.Drift{Factor: r.Float64() / 2}, time.Duration(r.Int64N(int64(time.Hour)))
		onFastNode := float64(drift.ValidUntil(sent, ttl).Sub(sent)) * (1 + drift.Factor)
		require.LessOrEqual(t, onFastNode, float64(ttl))
	}
}

// withMonotonic moves only the monotonic reading of t, which package time has no call for.
func withMonotonic(t *testing.T, at time.Time, by time.Duration) time.Time {
	moved := at
	(*[2]int64)(unsafe.Pointer(&moved))[1] += int64(by)
	require.Equal(t, by, moved.Sub(at), "the layout of time.Time has changed")
	require.Equal(t, at.UnixNano(), moved.UnixNano(), "the layout of time.Time has changed")
	return moved
}

func TestLeftBelievesTheClockThatRanFurther(t *testing.T) {
	start := time.Now()
	deadline := start.Add(10 * time.Second)
	assert.Equal(t, 7*time.Second, clock.Left(start.Add(3*time.Second), deadline))

	suspended := withMonotonic(t, start.Add(time.Minute), -time.Minute)
	assert.Equal(t, -50*time.Second, clock.Left(suspended, deadline))

	setBack := withMonotonic(t, start, time.Minute)
	assert.Equal(t, -50*time.Second, clock.Left(setBack, deadline))
}
