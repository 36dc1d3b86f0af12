package node

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestParseServer(t *testing.T) {
	now := time.Now()
	for info, want := range map[string]Server{
		"# Server\r\nredis_version:6.2.6\r\nrun_id:a\r\nuptime_in_seconds:7\r\nmaxmemory:0\r\nmaxmemory_policy:volatile-lru\r\nrole:master\r\n": {
			ID: "a", Version: "6.2.6", Started: now.Add(-7 * time.Second), UpBy: now.Add(-6 * time.Second),
		},
		"# Server\r\nredis_version:7.2.4\r\nvalkey_version:9.1.0\r\nrun_id:b\r\nuptime_in_seconds:-90\r\nmaxmemory:9\r\nmaxmemory_policy:allkeys-lru\r\nrole:slave\r\n": {
			ID: "b", Version: "valkey 9.1.0", Started: now, UpBy: now, Replica: true, Evicts: true,
		},
		"# Clients\r\nconnected_clients:1\r\n": {},
	} {
		want.Clock, want.Seen = 5, now
		assert.Equal(t, want, *parseServer(info, 5, now, nil))
	}
}
