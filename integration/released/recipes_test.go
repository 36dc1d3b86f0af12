//go:build unix

package released

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/job"
)

func TestATickRunsOnceAcrossVersions(t *testing.T) {
	const first, second = "2030-01-01T00:00:00.001Z", "2030-01-01T00:00:00.002Z"
	bothWays(t, func(t *testing.T, _ rig.Set, a, b *process) {
		once := func(p *process, tick string) string {
			defer p.settle(t, "report")
			return p.must(t, "once", "report", tick, "succeed")
		}
		assert.Equal(t, "ran", once(a, first))
		assert.Equal(t, "already done", once(b, first))

		running := a.take(t, writer, "report")
		assert.Equal(t, "busy", once(b, second))
		release(t, running)

		assert.Contains(t, a.call("once", "report", second, "fail").text, "the job failed")
		a.settle(t, "report")
		assert.Equal(t, "ran", once(b, second), "a tick that failed is not recorded")
		assert.Equal(t, "already done", once(a, second))
		assert.Equal(t, "already done", once(a, first), "b has kept a's record")
	})
}

func TestRunsAreSharedAcrossVersions(t *testing.T) {
	const first, second = "2030-01-01T00:00:01Z", "2030-01-01T00:00:02Z"
	bothWays(t, func(t *testing.T, _ rig.Set, a, b *process) {
		a.must(t, "once", "report", first, "succeed")
		a.settle(t, "report")
		for _, p := range []*process{a, b} {
			assert.Contains(t, p.call("attempt", "report", second, "2").text, "the job failed")
			p.settle(t, "report")
		}
		assert.Equal(t, "gave up", a.must(t, "attempt", "report", second, "2"), "b's attempt counts too")

		text := b.must(t, "history", "report")
		assert.JSONEq(t, a.must(t, "history", "report"), text)
		var runs []job.Run
		require.NoError(t, json.Unmarshal([]byte(text), &runs))
		require.Len(t, runs, 3)
		assert.Equal(t, "the job failed", runs[0].Error)
		assert.Equal(t, "the job failed", runs[1].Error)
		assert.Equal(t, redlock.RunSucceeded, runs[2].State)
	})
}

func TestALimitIsSharedAcrossVersions(t *testing.T) {
	bothWays(t, func(t *testing.T, _ rig.Set, a, b *process) {
		try := func(p *process) string {
			defer p.settle(t, "api")
			return p.must(t, "try", "api", "4")
		}
		for _, p := range []*process{a, b, b, a} {
			assert.Equal(t, "admitted", try(p))
		}
		assert.Equal(t, "limited", try(b))
		assert.Equal(t, "limited", try(a))
	})
}

func TestALeaderIsKnownToTheOtherVersionAndSucceededByIt(t *testing.T) {
	bothWays(t, func(t *testing.T, _ rig.Set, a, b *process) {
		term := number(t, a.must(t, "lead", "throne", "label=a", "ttl="+shortTTL.String()))
		assert.Equal(t, "a", b.must(t, "leader", "throne"))
		a.kill()
		assert.Greater(t, number(t, b.must(t, "lead", "throne", "label=b")), term)
	})
}
