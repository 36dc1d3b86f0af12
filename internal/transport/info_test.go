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
			ID: "a", Version: "6.2.6", Uptime: 7 * time.Second,
		},
		"# Server\r\nredis_version:7.2.4\r\nvalkey_version:9.1.0\r\nrun_id:b\r\nuptime_in_seconds:-90\r\nmaxmemory:9\r\nmaxmemory_policy:allkeys-lru\r\nrole:slave\r\n": {
			ID: "b", Version: "valkey 9.1.0", Replica: true, Evicts: true,
		},
		"# Clients\r\nconnected_clients:1\r\n": {},
	} {
		want.Clock, want.Seen = 5, now
		assert.Equal(t, want, *parseInfo(text, 5, now))
	}
}
