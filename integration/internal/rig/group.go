package rig

import (
	"context"
	"net"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/internal/testbed"
)

// Group is a primary and its replicas, with no Sentinel: the test decides who is
// promoted. Its methods are for one goroutine at a time.
type Group struct {
	// Members keep their order. The first starts as the primary.
	Members Set

	primary *Node
	links   map[*Node]*Proxy // from each replica to the server that it follows
}

// StartGroup starts size servers with the given redis-server arguments, and returns
// once the first replicates to the others.
func StartGroup(t testing.TB, size int, args ...string) *Group {
	t.Helper()
	if i := slices.Index(args, "--requirepass"); i >= 0 {
		args = slices.Concat(args, []string{"--masterauth", args[i+1]})
	}
	members := Start(t, size, slices.Concat(testbed.SyncAtOnce, args)...)
	g := &Group{Members: members, primary: members[0], links: map[*Node]*Proxy{}}
	g.Follow(members[1:]...)
	return g
}

// Primary returns the member that was promoted last.
func (g *Group) Primary() *Node { return g.primary }

// Lag keeps all further writes from these replicas. Their primary still takes them
// for connected.
func (g *Group) Lag(replicas ...*Node) {
	for _, n := range replicas {
		g.links[n].Cut()
	}
}

// CatchUp undoes Lag.
func (g *Group) CatchUp(replicas ...*Node) {
	for _, n := range replicas {
		g.links[n].Heal()
	}
}

// Promote makes a replica the primary, and tells no other member. So the old
// primary, if it lives, keeps its clients and its other replicas until Follow.
func (g *Group) Promote(replica *Node) {
	replica.t.Helper()
	require.NoError(replica.t, testbed.Promote(context.Background(), replica.server()))
	g.primary = replica
}

// HandOver is Redis's FAILOVER: the primary holds back writes until the replica has them all, and
// then follows it. That link has no proxy, so Lag cannot be used on the old primary.
func (g *Group) HandOver(replica *Node) {
	replica.t.Helper()
	host, port, err := net.SplitHostPort(replica.Addr())
	require.NoError(replica.t, err)
	old := g.primary
	old.Do("failover", "to", host, port)
	Eventually(replica.t, "the roles to be swapped", func() bool {
		return replica.Info("role") == "master" && old.Info("master_link_status") == "up" &&
			old.Info("master_replid") == replica.Info("master_replid")
	})
	delete(g.links, old)
	g.primary = replica
}

// Follow makes these members replicas of the primary, and waits until they have its
// data. That demotes an old primary, whose clients' connections stay open.
func (g *Group) Follow(members ...*Node) {
	g.primary.t.Helper()
	for _, n := range members {
		g.links[n] = NewProxy(n.t, g.primary.Addr())
		require.NoError(n.t, testbed.Follow(context.Background(), n.server(), g.links[n].Addr()))
	}
	g.AwaitReplicated(members...)
}

// AwaitReplicated waits until these replicas have all that the primary has now.
func (g *Group) AwaitReplicated(replicas ...*Node) {
	g.primary.t.Helper()
	require.NoError(g.primary.t, testbed.AwaitReplicated(context.Background(), g.primary.server(), Set(replicas).servers()...))
}
