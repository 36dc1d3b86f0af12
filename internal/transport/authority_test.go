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

	"github.com/goredlock/go-redlock/internal/cluster"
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
			peer.WriteInt(cluster.Slots - 1)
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
		named              string // by each of the hosts
		datesReign, agreed bool
	}{
		"itself and one other":                    {"a a x", false, true},
		"only itself":                             {"a x x", false, false},
		"for a promotion, its own word is no use": {"a a x", true, false},
		"for a promotion, both of the others":     {"x a a", true, true},
	} {
		synctest.Test(t, func(t *testing.T) {
			var (
				members []*memnode.Node
				ranges  []cluster.Range
			)
			for i, named := range strings.Fields(c.named) {
				members = append(members, naming(t, named))
				ranges = append(ranges, cluster.Range{First: i, Last: i, Members: []string{hosts[i] + ":1"}})
			}
			s := newEndpoint("cluster", members[0].Client(), Config{IOTimeout: time.Second})
			defer func() { assert.NoError(t, s.Close()) }()
			s.newClient = func(addr string) *redis.Client {
				return members[slices.Index(hosts, strings.TrimSuffix(addr, ":1"))].Client()
			}
			s.Install(ranges, time.Now())

			err := s.confirm(t.Context(), s.Shards()[0], "a:1", c.datesReign)
			synctest.Wait()
			if c.agreed {
				assert.NoError(t, err, name)
			} else {
				assert.ErrorIs(t, err, errNotPrimary, name)
			}
		})
	}
}
