package cluster

import (
	"slices"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

// firstACL is the line in the manual of commit e123839. Servers that have it are not
// given more when a program is upgraded.
const firstACL = "locks on >PASSWORD resetchannels ~app:* &app:* +eval +evalsha +info +time +set +get +mget +del +exists " +
	"+pexpire +pttl +zadd +zrem +zscore +zcount +zrange +zrevrange +zrangebyscore +zremrangebyscore +zremrangebyrank " +
	"+publish +subscribe +unsubscribe +ping +scan +getrange"

func underFirstACL(config rig.ClusterConfig, grants ...string) rig.ClusterConfig {
	config.Args = slices.Concat([]string{"--user"}, strings.Fields(firstACL), grants)
	return config
}

// connectAsUser gives New a ClusterClient that logs in as the ACL's user.
func connectAsUser(t *testing.T, cluster *rig.Cluster) *redlock.Client {
	client := redis.NewClusterClient(&redis.ClusterOptions{Addrs: cluster.Addrs(), Username: "locks", Password: "PASSWORD"})
	t.Cleanup(func() { _ = client.Close() })
	return rig.New(t, []redis.UniversalClient{client}, patient)
}

// A ClusterClient needed one more grant. It asks CLUSTER SHARDS and then CLUSTER SLOTS, so either did.
func TestClusterClientWorksUnderTheFirstACL(t *testing.T) {
	t.Parallel()
	for _, grant := range []string{"+cluster|shards", "+cluster|slots"} {
		t.Run(grant, func(t *testing.T) {
			t.Parallel()
			cluster := rig.StartCluster(t, underFirstACL(rig.ClusterConfig{Shards: 2}, grant))
			a, b := connectAsUser(t, cluster), connectAsUser(t, cluster)
			requireEveryShardWorks(t, cluster, a, b)
			assert.Equal(t, 1, a.Health(t.Context()).Voters)

			name := cluster.Shards[0].Name("app:moved")
			lock := mustTryLock(t, a, name, longTTL)
			cluster.BeginMove(name, cluster.Shards[1]).Finish()
			assert.NoError(t, lock.Extend(t.Context()))
			assert.ErrorIs(t, refusal(t, b, name), redlock.ErrTaken)
		})
	}
}

// One shard has every slot, so a plain client never needed to ask for them.
func TestOneShardWorksAsAPlainServerUnderTheFirstACL(t *testing.T) {
	t.Parallel()
	cluster := rig.StartCluster(t, underFirstACL(rig.ClusterConfig{Shards: 1}))
	urls := []string{"redis://locks:PASSWORD@" + cluster.Shards[0].Addr()}
	a, b := rig.Open(t, urls, patient), rig.Open(t, urls, patient)
	requireEveryShardWorks(t, cluster, a, b)
	assert.Equal(t, 1, a.Health(t.Context()).Voters)
}

func TestLockIsReclaimedUnderTheFirstACL(t *testing.T) {
	t.Parallel()
	cluster := rig.StartCluster(t, underFirstACL(rig.ClusterConfig{Replicas: 1}, "+cluster|slots"))
	shard := cluster.Shards[0]
	shard.CutReplication()
	name := shard.Name("app:held")
	lock := mustTryLock(t, connectAsUser(t, cluster), name, longTTL)
	value := shard.Primary.Get(name)

	shard.Primary.Kill()
	shard.Takeover()
	require.Equal(t, value, rig.Set{shard.Primary}.AwaitHeld(name))
	assert.NoError(t, lock.Extend(t.Context()))
}
