package wait

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/goredlock/go-redlock/internal/node"
	"github.com/goredlock/go-redlock/internal/reign"
	"github.com/goredlock/go-redlock/internal/transport"
	"github.com/goredlock/go-redlock/quorum"
)

// A hopeless waiter makes no further attempt, so it would find the same grace for ever.
func TestAHopelessCallWaitsForNoGrace(t *testing.T) {
	refusesLogin := node.Answer{Vote: quorum.Unknown, Err: transport.ErrLogin}
	inGrace := node.Answer{Vote: quorum.Unknown, Err: &reign.Grace{Until: time.Now()}}
	w := idleWaiter(t, "on one shard", "on another")
	w.last = answered([]node.Answer{inGrace}, []node.Answer{refusesLogin})
	assert.True(t, w.awaitFoundGrace(t.Context(), time.Now()))

	w.checkHopeless(w.last)

	assert.False(t, w.awaitFoundGrace(t.Context(), time.Now()))
}
