package rig

import (
	"context"
	"crypto/tls"
	"net"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/internal/redisproc"
)

// clusterPatience outlasts an election that failed and is held again.
const clusterPatience = 3 * Patience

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
	members map[*Node]member
	owners  [slotCount]*Shard
}

// member is how the other servers of a Cluster know one.
type member struct {
	id      string
	addr    string // its TLS port, if there is one
	busPort string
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
	c := &Cluster{t: t, config: config, members: map[*Node]member{}}
	if config.TLS {
		c.useTLS()
	}
	for i := range config.Shards {
		shard := c.startShard(0)
		first, end := i*slotCount/config.Shards, (i+1)*slotCount/config.Shards
		// Equal epochs would have to be told apart by gossip, which takes seconds.
		shard.Primary.Do("cluster", "set-config-epoch", i+1)
		shard.Primary.Do("cluster", "addslotsrange", first, end-1)
		for slot := first; slot < end; slot++ {
			c.owners[slot] = shard
		}
	}
	c.join(c.Shards)
	return c
}

// AddShard adds a shard that has no slots yet.
func (c *Cluster) AddShard() *Shard { c.t.Helper(); return c.AddShardAhead(0) }

// AddShardAhead is AddShard for servers whose clocks are some whole seconds ahead.
func (c *Cluster) AddShardAhead(ahead time.Duration) *Shard {
	c.t.Helper()
	shard := c.startShard(ahead)
	c.join([]*Shard{shard})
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
	for _, n := range c.Nodes() {
		c.await(n.Addr()+" to know every server's role", func() bool { return c.knowsRoles(n) })
		c.await(n.Addr()+" to serve", func() bool {
			return strings.Contains(n.Admin.ClusterInfo(context.Background()).Val(), "cluster_state:ok")
		})
	}
	for _, shard := range c.Shards {
		for _, replica := range shard.Replicas {
			c.await(replica.Addr()+" to follow its primary", func() bool { return replica.Info("master_link_status") == "up" })
		}
		c.await(shard.Addr()+" to feed its replicas", func() bool {
			info := shard.Primary.Admin.Info(context.Background(), "replication").Val()
			return strings.Count(info, "state=online") == len(shard.Replicas)
		})
	}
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
	m := member{busPort: c.reservePort().String()}
	args := []string{
		"--cluster-enabled", "yes", "--cluster-port", m.busPort,
		// Outside the server's own folder, so that it is the same member after a restart.
		"--cluster-config-file", filepath.Join(c.t.TempDir(), "nodes.conf"),
		"--cluster-node-timeout", strconv.FormatInt(c.config.NodeTimeout.Milliseconds(), 10),
		"--cluster-require-full-coverage", "no",
		"--cluster-allow-replica-migration", "no",
		"--cluster-replica-validity-factor", "0", // a replica may be promoted however far it lags
		"--repl-diskless-sync-delay", "0",
		"--repl-ping-replica-period", "1", // CLUSTER SLOTS omits a replica that has been sent nothing
	}
	if c.config.Password != "" {
		args = append(args, "--requirepass", c.config.Password, "--masterauth", c.config.Password)
	}
	if c.config.TLS {
		port := c.reservePort()
		m.addr = port.Addr()
		args = slices.Concat(args, c.tlsArgs, []string{"--tls-port", port.String()})
	}
	args = append(args, c.config.Args...)
	var n *Node
	if ahead == 0 {
		n = Start(c.t, 1, args...)[0]
	} else {
		n = StartAhead(c.t, ahead, args...)
	}
	if !c.config.TLS {
		m.addr = n.Addr()
	}
	var err error
	m.id, err = n.Admin.Do(context.Background(), "cluster", "myid").Text()
	require.NoError(c.t, err)
	c.members[n] = m
	return n
}

func (c *Cluster) reservePort() *redisproc.Port {
	port, err := redisproc.ReservePort()
	require.NoError(c.t, err)
	c.t.Cleanup(port.Release)
	return port
}

// join introduces the servers of new shards to every other, which is faster than gossip.
func (c *Cluster) join(shards []*Shard) {
	c.t.Helper()
	nodes := c.Nodes()
	for _, shard := range shards {
		for _, n := range shard.Nodes() {
			for _, earlier := range nodes[:slices.Index(nodes, n)] {
				host, port := c.hostPort(earlier)
				n.Do("cluster", "meet", host, port, c.members[earlier].busPort)
			}
		}
	}
	for _, shard := range shards {
		id := c.members[shard.Primary].id
		for _, replica := range shard.Replicas {
			c.await("a replica to meet its primary", func() bool {
				return replica.Admin.ClusterReplicate(context.Background(), id).Err() == nil
			})
		}
	}
	c.AwaitSettled()
}

// knowsRoles reports whether n takes every server for healthy, and for what it is.
func (c *Cluster) knowsRoles(n *Node) bool {
	follows := map[string]string{}
	for line := range strings.Lines(n.Admin.ClusterNodes(context.Background()).Val()) {
		fields := strings.Fields(line) // id, address, flags, primary's id or "-", ...
		flags := strings.Split(fields[2], ",")
		if !slices.Contains(flags, "fail") && !slices.Contains(flags, "fail?") {
			follows[fields[0]] = fields[3]
		}
	}
	for _, shard := range c.Shards {
		id := c.members[shard.Primary].id
		astray := func(replica *Node) bool { return follows[c.members[replica].id] != id }
		if follows[id] != "-" || slices.ContainsFunc(shard.Replicas, astray) {
			return false
		}
	}
	return true
}

func (c *Cluster) hostPort(n *Node) (host, port string) {
	host, port, err := net.SplitHostPort(c.members[n].addr)
	require.NoError(c.t, err)
	return host, port
}

func (c *Cluster) await(what string, done func() bool) {
	c.t.Helper()
	require.True(c.t, poll(clusterPatience, done), "waited %v for: %s", clusterPatience, what)
}
