package transport

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestParseInfo(t *testing.T) {
	now := time.Now()
	for text, want := range map[string]Info{
		"# Server\r\nredis_version:6.2.6\r\nrun_id:a\r\nuptime_in_seconds:7\r\nmaxmemory:0\r\nmaxmemory_policy:volatile-lru\r\nrole:master\r\n": {
			ID: "a", Version: "6.2.6", Uptime: 7 * time.Second, HasUptime: true, HasMaxMemory: true,
		},
		"# Server\r\nredis_version:7.2.4\r\nvalkey_version:9.1.0\r\nrun_id:b\r\nuptime_in_seconds:-90\r\nmaxmemory:9\r\nmaxmemory_policy:allkeys-lru\r\nrole:slave\r\n": {
			ID: "b", Version: "valkey 9.1.0", HasUptime: true, Replica: true, HasMaxMemory: true, Evicts: true,
		},
		"# Server\r\nuptime_in_seconds:3\r\n": {Uptime: 3 * time.Second, HasUptime: true},
		"# Replication\r\nrole:master\r\nconnected_slaves:2\r\nmaster_replid:b\r\nmaster_replid2:a\r\ncluster_enabled:1\r\n": {
			Replicas: 2, Promotion: "b", Cluster: true,
		},
		"# Replication\r\nrole:master\r\nmaster_replid:b\r\nmaster_replid2:0000\r\nsync_full:1\r\nsync_partial_ok:2\r\n": {epoch: "master:b:1:2"},
		"# Memory\r\nmaxmemory_policy:volatile-lru\r\n":                                                                  {Evicts: true},
		"# Memory\r\nmaxmemory_policy:noeviction\r\n":                                                                    {},
		"# Server\r\nredis_mode:sentinel\r\n":                                                                            {Sentinel: true},
		"# Server\r\nserver_mode:sentinel\r\n":                                                                           {Sentinel: true},
		"# Clients\r\nconnected_clients:1\r\n":                                                                           {},
	} {
		want.Clock, want.Seen = 5, now
		assert.Equal(t, want, *parseInfo(text, 5, now))
	}
}
