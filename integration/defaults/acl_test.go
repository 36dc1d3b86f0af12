package defaults

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

// startWithoutInfo starts a server with a common ACL that denies INFO, and returns its user's URL.
func startWithoutInfo(t *testing.T) (*rig.Node, []string) {
	node := rig.Start(t, 1, strings.Fields("--user app on >secret ~* &* +@all -@dangerous")...)[0]
	return node, []string{"redis://app:secret@" + node.Addr()}
}

func TestAnACLThatDeniesInfo(t *testing.T) {
	sideBySide(t, cases{
		"Lock fails at once": func(t *testing.T) {
			_, url := startWithoutInfo(t)

			start := time.Now()
			_, err := open(t, url).Lock(t.Context(), name, redlock.WithMaxWait(horizon))

			assertPause(t, start, noPause)
			require.ErrorIs(t, err, redlock.ErrNoQuorum)
			for _, words := range []string{"denies INFO", "+info", "RestartOff", "WithBestEffort"} {
				assert.ErrorContains(t, err, words)
			}
		},
		"+info lifts that, for a running client too": func(t *testing.T) {
			node, url := startWithoutInfo(t)
			c := open(t, url)
			_, err := c.TryLock(t.Context(), name)
			require.ErrorContains(t, err, "+info")

			node.Do("acl", "setuser", "app", "+info")

			rig.Eventually(t, "a lock", func() bool { return c.Do(t.Context(), name, nothing) == nil })
		},
		"RestartOff lifts it":     func(t *testing.T) { worksWithoutInfo(t, redlock.WithRestartRule(redlock.RestartOff)) },
		"WithBestEffort lifts it": func(t *testing.T) { worksWithoutInfo(t, redlock.WithDefaults(redlock.WithBestEffort())) },
	})
}

func worksWithoutInfo(t *testing.T, remedy redlock.Option) {
	_, url := startWithoutInfo(t)

	start := time.Now()
	held := mustLock(t, rig.Open(t, url, remedy), name)

	assertPause(t, start, noPause)
	assertKept(t, held, restartPause, rig.Open(t, url, remedy))
}
