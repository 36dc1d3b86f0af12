package doctor

import (
	"bufio"
	"bytes"
	"io"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

func infoWithoutRunID(t *testing.T) {
	server := rig.Start(t, 1)[0]
	nodes := []string{hideField(t, server, "run_id")}

	health := agreed(t, open(t, nodes, withTTL(time.Hour), redlock.WithRestartRule(redlock.RestartStrict)))

	assert.True(t, health.Nodes[0].Young, "the uptime is used")
	assert.ErrorContains(t, health.Nodes[0].Refusal, "young")
	assert.Empty(t, health.Nodes[0].Warnings)
	assert.Contains(t, doctor(t, 0, nodes), "gives no run_id")

	server.Do("config", "set", "maxmemory", "1gb", "maxmemory-policy", "allkeys-lru")
	assert.Contains(t, doctor(t, exitUnsafe, nodes), "may drop a lock")
}

func infoWithoutMaxMemory(t *testing.T) {
	server := rig.Start(t, 1)[0]
	nodes := []string{hideField(t, server, "maxmemory")}
	assert.NotContains(t, doctor(t, 0, []string{server.Addr()}), "maxmemory")

	assert.Contains(t, doctor(t, 0, nodes), "gives no maxmemory")

	server.Do("config", "set", "maxmemory-policy", "volatile-lru")
	assert.Equal(t, []redlock.Warning{redlock.WarnEviction}, agreed(t, open(t, nodes)).Nodes[0].Warnings, "the policy is used")
}

// hideField returns the address of a proxy to n whose INFO lacks a field, as a managed
// service's does. It garbles the field's name, which keeps the reply's length right.
func hideField(t *testing.T, n *rig.Node, field string) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	var relays sync.WaitGroup
	t.Cleanup(func() {
		_ = listener.Close()
		relays.Wait() // each ends with its client, which is closed first
	})
	relay := func(client net.Conn) {
		defer func() { _ = client.Close() }()
		server, err := net.Dial("tcp", n.Addr())
		if err != nil {
			return
		}
		relays.Go(func() {
			_, _ = io.Copy(server, client)
			_ = server.Close()
		})
		for replies := bufio.NewReader(server); err == nil; {
			var line []byte
			line, err = replies.ReadBytes('\n')
			if bytes.HasPrefix(line, []byte(field+":")) {
				line[0] = '_'
			}
			_, _ = client.Write(line) // a client that has left ends the copy above
		}
	}
	relays.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			relays.Go(func() { relay(client) })
		}
	})
	return listener.Addr().String()
}
