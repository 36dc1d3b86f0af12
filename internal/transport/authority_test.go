package transport

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/alicebob/miniredis/v2/server"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"

	"github.com/goredlock/go-redlock/internal/memnode"
)

// naming returns a Cluster's member whose map of the slots has one primary, on port 1 of a host.
func naming(t *testing.T, host string) *memnode.Node {
	member := memnode.New()
	t.Cleanup(member.Close)
	member.Miniredis().Server().SetPreHook(func(peer *server.Peer, command string, _ ...string) bool {
		if command == "CLUSTER" {
			peer.WriteLen(1)
			peer.WriteLen(3)
			peer.WriteInt(0)
			peer.WriteInt(slots - 1)
			peer.WriteLen(2)
			peer.WriteBulk(host)
			peer.WriteInt(1)
		}
		return command == "CLUSTER"
	})
	return member
}

func TestAMajorityOfAClustersPrimariesMustNameAServer(t *testing.T) {
	hosts := []string{"a", "b", "c"}
	for name, c := range map[string]struct {
		named            string // by each of the hosts
		founding, agreed bool
	}{
		"itself and one other":                    {"a a x", false, true},
		"only itself":                             {"a x x", false, false},
		"for a promotion, its own word is no use": {"a a x", true, false},
		"for a promotion, both of the others":     {"x a a", true, true},
	} {
		synctest.Test(t, func(t *testing.T) {
			var (
				members []*memnode.Node
				ranges  []redis.ClusterSlot
			)
			for i, named := range strings.Fields(c.named) {
				members = append(members, naming(t, named))
				ranges = append(ranges, redis.ClusterSlot{Start: i, End: i, Nodes: []redis.ClusterNode{{Addr: hosts[i] + ":1"}}})
			}
			s := &surveyor{ctx: t.Context(), ioTimeout: time.Second, shardMap: newShardMap(new(shard), func(addr string) *redis.Client {
				return members[slices.Index(hosts, strings.TrimSuffix(addr, ":1"))].Client()
			})}
			defer s.close()
			s.install(ranges)

			err := s.confirm(t.Context(), int(s.owners.Load()[0].Load()), "a:1", c.founding)
			synctest.Wait()
			if c.agreed {
				assert.NoError(t, err, name)
			} else {
				assert.ErrorIs(t, err, errNotPrimary, name)
			}
		})
	}
}
