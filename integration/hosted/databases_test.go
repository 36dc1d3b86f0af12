package hosted

import (
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

func TestEveryShardOfAClusterUsesTheDatabaseOfTheURL(t *testing.T) {
	t.Parallel()
	setting, err := rig.Start(t, 1)[0].Admin.ConfigGet(t.Context(), "cluster-databases").Result()
	require.NoError(t, err)
	if len(setting) == 0 {
		t.Skip("this server's Clusters have one database: set REDIS_SERVER to Valkey 9 or later")
	}
	cluster := rig.StartCluster(t, rig.ClusterConfig{Args: []string{"--cluster-databases", "4"}})
	url := "redis://" + cluster.Addrs()[0]
	holder := open(t, url+"/2")

	for _, shard := range cluster.Shards {
		second := rig.Client(t, &redis.Options{Addr: shard.Addr(), DB: 2})
		for _, name := range shard.Names("job", 2) {
			mustLock(t, holder, name, longTTL)

			assert.NoError(t, second.Get(t.Context(), name).Err())
			assert.Empty(t, shard.Primary.Get(name), "in database 0")
			_, err := open(t, url+"/2").TryLock(t.Context(), name) // a client's first batch goes before it has a map
			assert.ErrorIs(t, err, redlock.ErrTaken)
			mustLock(t, open(t, url), name) // in another database it is another lock
		}
	}
}
