//go:build unix

package proc

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// unreadGuard has a pipe that no process reads.
func unreadGuard(t *testing.T) *guard {
	theirs, ours, err := nonblockingPipe()
	require.NoError(t, err)
	t.Cleanup(func() { _, _ = unix.Close(theirs), unix.Close(ours) })
	return &guard{theirs: theirs, ours: ours}
}

func TestAFullPipeHoldsNobodyUpAndKeepsTheLatestMessage(t *testing.T) {
	g := unreadGuard(t)
	for range 50_000 { // over a megabyte
		g.setDeadline(time.Now())
	}
	deadline := time.Now().Add(100 * time.Millisecond)
	g.setDeadline(deadline)
	g.setGroup(42)

	last, closed := awaitEnd(g.theirs)
	assert.False(t, closed)
	assert.Equal(t, g.latest, last)
	assert.WithinRange(t, time.Now(), deadline.Add(-50*time.Millisecond), deadline.Add(time.Minute))
}

func TestTheGuardBelievesTheClockThatRanFurther(t *testing.T) {
	now, later := shareInstant(time.Now()), shareInstant(time.Now().Add(time.Hour))
	assert.InDelta(t, time.Hour, later.left(), float64(time.Minute))
	assert.Negative(t, instant{Wall: now.Wall, Monotonic: later.Monotonic}.left(), "the host was suspended")
	assert.Negative(t, instant{Wall: later.Wall, Monotonic: now.Monotonic}.left(), "the wall clock was set back")
}
