//go:build unix

package released

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/goredlock/go-redlock/integration/internal/rig"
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

func TestALeaderIsKnownToTheOtherVersionAndSucceededByIt(t *testing.T) {
	bothWays(t, func(t *testing.T, _ rig.Set, a, b *process) {
		term := number(t, a.must(t, "lead", "throne", "label=a", "ttl="+shortTTL.String()))
		assert.Equal(t, "a", b.must(t, "leader", "throne"))
		a.kill()
		assert.Greater(t, number(t, b.must(t, "lead", "throne", "label=b")), term)
	})
}
