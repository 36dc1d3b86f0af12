package node

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// If it did, a grace that a caller has just waited out would begin again.
func TestAServersAgeNeverGoesBack(t *testing.T) {
	start, meet := time.Now(), acquaint(false)
	last := meet(upFor("a", 0, start))
	for up := 300 * ms; up < 10*time.Second; up += 300 * ms {
		now := start.Add(up)
		next := meet(upFor("a", up.Truncate(time.Second), now))
		require.GreaterOrEqual(t, next.Age(now), last.Age(now), "after %v", up)
		last = next
	}
	now := start.Add(time.Minute)
	assert.Zero(t, meet(upFor("b", 0, now)).Age(now), "another process has its own")
}
