package check

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/goredlock/go-redlock/integration/chaos/history"
)

func TestAShardsFaultAccountsForTheStallsOfItsOwnServersOnly(t *testing.T) {
	t.Parallel()
	second := history.Span{To: time.Second}
	for server, want := range []bool{false, false, true} {
		u := &history.Upsets{
			Faults: []history.Fault{{Span: second, Names: history.Names{"other": true}, Servers: []int{0, 1}}},
			Stalls: []history.Stall{{Span: second, Server: true, Index: server}},
		}
		assert.Equal(t, want, starved(u, history.Hold{}, second), "a stall of server %d", server)
	}
}
