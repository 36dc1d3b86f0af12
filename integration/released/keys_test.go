//go:build unix

package released

import (
	"fmt"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
)

// A storedKey is what two versions must agree on, whatever a key's random content.
type storedKey struct {
	redisType string
	life      time.Duration
}

var spentHash = regexp.MustCompile(`spent-[0-9a-f]{16}`)

// storeEverything has a client of a version write each kind of key, and returns the keys by name.
func storeEverything(t *testing.T, v version, tag string) map[string]storedKey {
	nodes := rig.Start(t, 1)
	p := start(t, v, nodes.Addrs(), "-prefix=app:")
	for _, k := range kinds {
		p.take(t, k, tag+k.title).handTo(t, p).token(t)
	}
	release(t, p.take(t, writer, tag+"resting", "minhold=1h"))
	p.must(t, "once", tag+"report", "2030-01-01T00:00:00Z", "succeed")
	p.must(t, "try", tag+"api", "4")
	p.elect(t, tag+"throne", "a")
	p.take(t, writer, tag+"stuck", "label=stuck")
	p.force(t, tag+"stuck", "stuck")
	p.queue(t, writer, tag+writer.title, 1)

	keys := map[string]storedKey{}
	for _, key := range nodes[0].Keys() {
		redisType, err := nodes[0].Admin.Type(t.Context(), key).Result()
		require.NoError(t, err)
		keys[spentHash.ReplaceAllString(key, "spent-HASH")] = storedKey{redisType, nodes[0].TTL(key)}
	}
	return keys
}

// The other tests have no prefix and no hash tag, and end long before a record would expire.
func TestTodaysKeysHaveTheReleasesNamesTypesAndExpiries(t *testing.T) {
	t.Parallel()
	for title, tag := range map[string]string{"plain names": "", "names with a hash tag": "{shop}"} {
		t.Run(title, func(t *testing.T) {
			t.Parallel()
			want, got := storeEverything(t, released, tag), storeEverything(t, today, tag)
			for _, kind := range []string{"line", "holders", "fence", "tombstones", "spent-HASH", "ticks", "runs", "leader", "pace"} {
				assert.Contains(t, fmt.Sprint(want), kind+"~redlock", "the steps must write each kind of side key")
			}
			for name, key := range want {
				if assert.Contains(t, got, name) {
					assert.Equal(t, key.redisType, got[name].redisType, name)
					assert.Positive(t, got[name].life, name)
					assert.InDelta(t, key.life.Seconds(), got[name].life.Seconds(), rig.Patience.Seconds(), name)
				}
			}
		})
	}
}
