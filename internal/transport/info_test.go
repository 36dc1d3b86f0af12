package transport

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func read(fields ...string) *Info {
	return parseInfo("# Server\r\n"+strings.Join(fields, "\r\n")+"\r\n", 5, time.Time{}, time.Time{})
}

func TestInfoNamesTheProcess(t *testing.T) {
	assert.Equal(t, "a", read("run_id:a", "master_replid:b").Process)
	assert.Equal(t, "b", read("master_replid:b").Process, "as for Dragonfly")
	assert.ErrorIs(t, read("run_id:0").Undatable, errNoProcess, "every ElastiCache Serverless cache has that one")
	assert.ErrorIs(t, parseInfo("", 0, time.Time{}, time.Time{}).Undatable, errNoInfo)
	assert.Equal(t, "valkey 9.1.0", read("redis_version:7.2.4", "valkey_version:9.1.0").Version)
	assert.True(t, read("redis_mode:sentinel").Sentinel && read("server_mode:sentinel").Sentinel)
	assert.Equal(t, 7*time.Second, read("uptime_in_seconds:7").Uptime)
	assert.Zero(t, read("uptime_in_seconds:-90").Uptime)
}

func TestInfoTellsOfReplication(t *testing.T) {
	lone := []string{"role:master", "connected_slaves:0", "master_replid:b", "master_replid2:0000", "sync_full:0", "sync_partial_ok:0"}
	assert.False(t, read(lone...).Replicated)
	assert.Equal(t, "master:b:0:0", read(lone...).Epoch)
	for _, sign := range []string{"connected_slaves:1", "sync_full:1", "repl_backlog_active:1", "master_replid2:a"} {
		assert.True(t, read(append([]string{sign}, lone...)...).Replicated, sign)
	}
	hidden := read("role:master")
	assert.True(t, hidden.HidesPromotion && hidden.Replicated)

	promoted := read("role:master", "master_replid:b", "master_replid2:a", "connected_slaves:2",
		"slave0:ip=::1,port=1,state=online,offset=1", "slave1:ip=::1,port=2,state=wait_bgsave,offset=0")
	assert.Equal(t, "b", promoted.Promotion)
	assert.Equal(t, []string{"[::1]:1"}, promoted.followers)
	assert.Empty(t, read("role:slave", "master_replid:b", "master_replid2:a").Promotion)
	assert.True(t, read("role:active-replica").MultiPrimary)
}

func TestInfoTellsOfMemory(t *testing.T) {
	unlimited := read("maxmemory:0", "maxmemory_policy:volatile-lru", "evicted_keys:0")
	assert.False(t, unlimited.Evicts)
	assert.True(t, read("maxmemory_policy:volatile-lru").Evicts, "a service has a limit that it does not tell")
	assert.ErrorIs(t, read("run_id:a", "maxmemory:9", "maxmemory_policy:allkeys-lru").Undatable, errNoCount)

	full := []string{"maxmemory:9", "maxmemory_policy:noeviction", "used_memory:10"}
	assert.True(t, read(full...).Full)
	assert.False(t, read(append(full, "mem_not_counted_for_evict:2")...).Full, "a replica's buffer does not count")
}
