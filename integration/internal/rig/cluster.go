package rig

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/internal/testbed"
)

// ClusterConfig describes a Cluster. Its zero value is three shards without replicas.
type ClusterConfig struct {
	Shards   int
	Replicas int // of each shard

	// NodeTimeout is how long a server may be silent before the others call it
	// failed. The default is 2 s: on a busy machine, less fails healthy servers.
	NodeTimeout time.Duration

	Password string // of the default user
	TLS      bool
	Args     []string // for every server; they override the rig's own
}

// Cluster is a Redis Cluster of real servers. Unlike a default one, it goes on
// serving its other slots while a shard is down.
type Cluster struct {
	Shards []*Shard

	// TLS is what a client needs if the Cluster uses TLS, and otherwise nil.
	TLS *tls.Config

	t       testing.TB
	config  ClusterConfig
	tlsArgs []string
	cluster *testbed.Cluster
	members Set // in the order in which cluster has them
	owners  [testbed.SlotCount]*Shard
}

// StartCluster starts a Cluster whose shards have equal ranges of slots, and
// returns once each is writable and its replicas follow it. Redis refuses writes
// for a Cluster's first 2 s, so that is how long it takes.
func StartCluster(t testing.TB, config ClusterConfig) *Cluster {
	t.Helper()
	if config.Shards == 0 {
		config.Shards = 3
	}
	if config.NodeTimeout == 0 {
		config.NodeTimeout = 2 * time.Second
	}
	c := &Cluster{t: t, config: config}
	if config.TLS {
		c.useTLS()
	}
	for i := range config.Shards {
		shard, slots := c.startShard(0), testbed.EqualShare(i, config.Shards)
		for slot := slots.From; slot <= slots.To; slot++ {
			c.owners[slot] = shard
		}
	}
	for rank := range 1 + config.Replicas {
		for _, shard := range c.Shards {
			c.members = append(c.members, shard.Nodes()[rank])
		}
	}
	var err error
	c.cluster, err = testbed.FormCluster(context.Background(), c.members.servers(), config.Shards)
	require.NoError(t, err)
	return c
}

// AddShard adds a shard that has no slots yet.
func (c *Cluster) AddShard() *Shard { c.t.Helper(); return c.AddShardAhead(0) }

// AddShardAhead is AddShard for servers whose clocks are some whole seconds ahead.
func (c *Cluster) AddShardAhead(ahead time.Duration) *Shard {
	c.t.Helper()
	shard := c.startShard(ahead)
	c.members = append(c.members, shard.Nodes()...)
	require.NoError(c.t, c.cluster.AddShard(context.Background(), shard.Nodes().servers()))
	return shard
}

// Nodes returns every server, replicas too.
func (c *Cluster) Nodes() (nodes Set) {
	for _, shard := range c.Shards {
		nodes = append(nodes, shard.Nodes()...)
	}
	return nodes
}

// Primaries returns each shard's primary.
func (c *Cluster) Primaries() Set {
	return each(c.Shards, func(s *Shard) *Node { return s.Primary })
}

// Addrs returns the address at which a client reaches each shard's primary.
func (c *Cluster) Addrs() []string { return each(c.Shards, (*Shard).Addr) }

// Client returns a go-redis client that is closed when the test ends. Without
// seeds, it is given the address of every primary.
func (c *Cluster) Client(seeds ...string) *redis.ClusterClient {
	if len(seeds) == 0 {
		seeds = c.Addrs()
	}
	seeds = slices.Clone(seeds) // go-redis appends to it
	client := redis.NewClusterClient(&redis.ClusterOptions{Addrs: seeds, Password: c.config.Password, TLSConfig: c.TLS})
	c.t.Cleanup(func() { _ = client.Close() })
	return client
}

// AwaitSettled waits until every server, all of which must be running, has the
// role and the view that the rig expects, and every replica follows its primary.
func (c *Cluster) AwaitSettled() {
	c.t.Helper()
	await(c.t, "the Cluster to settle", func(ctx context.Context) error {
		shards, err := c.cluster.Settled(ctx)
		for i, shard := range shards {
			if primary := c.members[shard.Primary]; primary != c.Shards[i].Primary {
				return fmt.Errorf("the primary of shard %d is %s, not %s", i, primary.Addr(), c.Shards[i].Primary.Addr())
			}
		}
		return err
	})
}

func (c *Cluster) useTLS() {
	certFile, keyFile := selfSigned(c.t)
	c.tlsArgs = []string{
		"--tls-cert-file", certFile, "--tls-key-file", keyFile, "--tls-ca-cert-file", certFile,
		"--tls-cluster", "yes", "--tls-replication", "yes", "--tls-auth-clients", "optional",
	}
	c.TLS = trusting(c.t, certFile, keyFile)
}

func (c *Cluster) startShard(ahead time.Duration) *Shard {
	shard := &Shard{cluster: c, Primary: c.startNode(ahead)}
	for range c.config.Replicas {
		shard.Replicas = append(shard.Replicas, c.startNode(ahead))
	}
	c.Shards = append(c.Shards, shard)
	return shard
}

func (c *Cluster) startNode(ahead time.Duration) *Node {
	c.t.Helper()
	args := append(testbed.ClusterArgs(c.config.NodeTimeout), "--cluster-port", reservePort(c.t).String(),
		// Outside the server's own folder, so that it is the same member after a restart.
		"--cluster-config-file", filepath.Join(c.t.TempDir(), "nodes.conf"))
	if c.config.Password != "" {
		args = append(args, "--requirepass", c.config.Password, "--masterauth", c.config.Password)
	}
	var tlsAddr string
	if c.config.TLS {
		port := reservePort(c.t)
		tlsAddr = port.Addr()
		args = slices.Concat(args, c.tlsArgs, []string{"--tls-port", port.String()})
	}
	args = append(args, c.config.Args...)
	var n *Node
	if ahead == 0 {
		n = Start(c.t, 1, args...)[0]
	} else {
		n = StartAhead(c.t, ahead, args...)
	}
	n.announced = cmp.Or(tlsAddr, n.Addr())
	return n
}

func (c *Cluster) index(n *Node) int { return slices.Index(c.members, n) }

func (c *Cluster) id(n *Node) string { return c.cluster.ID(c.index(n)) }
