package cluster

import (
	"bytes"
	"context"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

// slowLinks dials connections that are slow enough for a shard to get several lanes, and counts their use.
type slowLinks struct{ dials, slotQuestions atomic.Int64 }

func (l *slowLinks) dial(ctx context.Context, network, addr string) (net.Conn, error) {
	l.dials.Add(1)
	conn, err := new(net.Dialer).DialContext(ctx, network, addr)
	if err != nil {
		return nil, err
	}
	return slowConn{conn, l}, nil
}

type slowConn struct {
	net.Conn
	links *slowLinks
}

func (c slowConn) Write(p []byte) (int, error) {
	c.links.slotQuestions.Add(int64(bytes.Count(p, []byte("\r\nslots\r\n"))))
	time.Sleep(3 * ms)
	return c.Conn.Write(p)
}

// A server that is down is probed 20 times a second, and the slots are surveyed 4 times. The limits
// leave room for that and for the questions to the authority. A busy machine only lowers the counts.
func TestADeadMemberIsNotRetriedWithoutAPause(t *testing.T) {
	t.Parallel()
	together(t, map[string]func(*rig.Shard){
		"a replica":                  func(s *rig.Shard) { s.Replicas.Kill() },
		"a whole shard":              func(s *rig.Shard) { s.Nodes().Kill() },
		"a primary that is replaced": func(s *rig.Shard) { s.Primary.Kill(); s.Takeover() },
	}, func(t *testing.T, kill func(*rig.Shard)) {
		cluster, links := rig.StartCluster(t, rig.ClusterConfig{Shards: 2, Replicas: 1}), new(slowLinks)
		client := redis.NewClusterClient(&redis.ClusterOptions{Addrs: cluster.Addrs(), Dialer: links.dial})
		t.Cleanup(func() { _ = client.Close() })
		var failures atomic.Int64 // go-redis stops dialling a dead server, so dials alone would not show a loop
		c := rig.New(t, []redis.UniversalClient{client}, patient, redlock.WithHooks(redlock.Hooks{
			Exchange: func(_ string, _ time.Duration, err error) {
				if err != nil {
					failures.Add(1)
				}
			},
		}))
		for _, name := range spread(cluster.Shards, "held", 1) {
			mustLock(t, c, name)
			queue(t, c, name)
		}
		hammer(t, c, spread(cluster.Shards, "busy", 4))

		start, dials, questions := time.Now(), links.dials.Load(), links.slotQuestions.Load()
		kill(cluster.Shards[0])
		time.Sleep(2 * time.Second)

		dials, questions = links.dials.Load()-dials, links.slotQuestions.Load()-questions
		seconds := time.Since(start).Seconds()
		t.Logf("%d failed exchanges, %d dials and %d questions in %.1f s", failures.Load(), dials, questions, seconds)
		assert.Less(t, float64(failures.Load())/seconds, 40.0, "failed exchanges a second")
		assert.Less(t, float64(dials)/seconds, 60.0, "dials a second")
		assert.Less(t, float64(questions)/seconds, 20.0, "CLUSTER SLOTS a second")
	})
}
