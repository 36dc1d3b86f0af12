package scripts_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/internal/memnode"
	"github.com/goredlock/go-redlock/scripts"
)

func TestASightingOnlyMovesForward(t *testing.T) {
	node := memnode.New()
	defer node.Close()
	client := node.Client()
	for _, step := range [][2]string{
		{"a 20 first", "a 20 first"},
		{"a 19 late", "a 20 first"},
		{"a 20 again", "a 20 again"},
		{"a 100 later", "a 100 later"},
		{"b 0 another process", "b 0 another process"},
	} {
		call := scripts.Sight{Key: "k", Sighting: step[0], Life: time.Hour}
		require.NoError(t, client.Do(t.Context(), call.Command(true)...).Err())
		assert.Equal(t, step[1], client.Get(t.Context(), "k").Val())
		assert.Positive(t, client.PTTL(t.Context(), "k").Val())
	}
}
