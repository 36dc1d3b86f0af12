package failover_test

import (
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

// Each such client chooses its server for itself, so two of them can each be granted one name.
func TestMultiDBClientIsRefused(t *testing.T) {
	t.Parallel()
	var options redis.MultiDBOptions
	for _, addr := range rig.Start(t, 2).Addrs() {
		options.Clients = append(options.Clients, redis.MultiDBClientConfig{Options: &redis.Options{Addr: addr}, Weight: 1})
	}
	client, err := redis.NewMultiDBClient(t.Context(), &options)
	require.NoError(t, err)
	t.Cleanup(func() { _ = client.Close() })

	_, err = redlock.New([]redis.UniversalClient{client})

	assert.ErrorIs(t, err, redlock.ErrInvalid)
	assert.ErrorContains(t, err, "MultiDBClient")
}
