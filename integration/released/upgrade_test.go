//go:build unix

package released

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
)

// The rival starts after the restart and has a short TTL, so only its settings tell it how long to keep out.
func TestWithTheSettingsForAnUpgradeARestartGivesNoSecondHolder(t *testing.T) {
	const settings = "-horizon=4s"
	// The horizon must cover the release's TTL. Today's may be of any length.
	ttl := map[version]string{released: "ttl=4s", today: "ttl=1m"}
	eachPair(t, releasedAndToday, func(t *testing.T, a, b version) {
		nodes := rig.Start(t, 1)
		links := nodes.Links()
		kept := start(t, a, nodes.Addrs(), settings).take(t, writer, "kept", ttl[a])
		stranded := start(t, a, links.Addrs(), settings).take(t, writer, "stranded", ttl[a])
		links.Refuse()
		nodes.Restart()

		rival := launch(t, b, nodes.Addrs(), settings)
		rival.must(t, writer.command("stranded", "ttl=500ms")...)
		granted := time.Now()
		assert.Positive(t, granted.Sub(stranded.until(t)), "from the end of the holder's validity to the rival's grant")
		stranded.by.fails(t, "lost", "ended", stranded.id)

		rival.fails(t, "taken", writer.command("kept", "ttl=500ms", "wait=0s")...)
		kept.renew(t)
	})
}

// A client that finds no sighting of a promotion keeps a grace of its own, however long ago that was.
func TestEachVersionKeepsItsSightingOfAFailover(t *testing.T) {
	const settings = "-horizon=2s"
	suffix := map[version]string{released: ".promotion~redlock", today: ".reign~redlock"}
	eachPair(t, releasedAndToday, func(t *testing.T, a, b version) {
		group := rig.StartGroup(t, 2)
		group.Members[0].Kill()
		group.Promote(group.Members[1])
		node := group.Primary()
		addrs := []string{node.Addr()}
		sighting := func(v version) string {
			keys := node.Keys()
			i := slices.IndexFunc(keys, func(key string) bool { return strings.HasSuffix(key, suffix[v]) })
			require.GreaterOrEqual(t, i, 0, "no sighting of %s in %v", v, keys)
			return node.Get(keys[i])
		}
		// visit has a new client take a lock, and reports whether it found the node in a grace.
		visit := func(v version) (inGrace bool) {
			p := launch(t, v, addrs, settings)
			defer p.kill()
			inGrace = p.must(t, "young") == "true"
			release(t, p.await(t, writer, "door"))
			return inGrace
		}

		assert.True(t, visit(a))
		ofA := sighting(a)
		assert.True(t, visit(b))
		assert.Equal(t, ofA, sighting(a))

		ofB := sighting(b)
		assert.False(t, visit(a))
		assert.Equal(t, ofB, sighting(b))
		assert.False(t, visit(b))
	})
}
