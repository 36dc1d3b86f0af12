package rig

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/internal/redisproc"
)

// MasterName is what the Sentinels of every SentinelGroup call it.
const MasterName = "locks"

// sentinelPatience allows for elections that fail and are held again.
const sentinelPatience = time.Minute

// The members have two users besides the default one, so that a test can shut servers out and leave
// clients in. Replicas and Sentinels log in as the peer. A stray Sentinel logs in as the onlooker,
// who can neither hear of other Sentinels nor change a member's role.
const peer, onlooker, serversPassword = "peer", "onlooker", "servers"

var memberUsers = []string{
	"--user", peer, "on", ">" + serversPassword, "~*", "&*", "+@all",
	"--user", onlooker, "on", ">" + serversPassword, "+ping", "+info",
	"--masteruser", peer, "--masterauth", serversPassword,
}

// SentinelOptions describes a SentinelGroup. The zero value is a primary, two
// replicas and three Sentinels, with no password and no TLS.
type SentinelOptions struct {
	Members, Sentinels int

	// Password is the members', and SentinelPassword the Sentinels'.
	Password, SentinelPassword string

	// TLS is used between all servers and by clients, which need no certificate.
	TLS bool

	// UsualPace leaves the Sentinels' periods as Redis ships them. They then take
	// 2 s to find each other, and over 10 s to demote a primary that lives on.
	UsualPace bool
}

// SentinelGroup is a primary and its replicas, watched by real Sentinels that take
// a member for down after a second. Its methods are for one goroutine at a time.
type SentinelGroup struct {
	Members, Sentinels Set

	// With TLS, TLSConfig trusts the servers, and CAFile holds their certificate.
	TLSConfig *tls.Config
	CAFile    string

	t       testing.TB
	options SentinelOptions
	keyFile string
	addrs   map[*Node]string // where others reach each server: with TLS, a second port
	crashed Set
}

// StartSentinelGroup returns once the group is ready for a failover.
func StartSentinelGroup(t testing.TB, options SentinelOptions) *SentinelGroup {
	t.Helper()
	g := &SentinelGroup{t: t, options: options, addrs: map[*Node]string{}}
	if options.TLS {
		g.makeCertificate()
	}
	args := slices.Concat(replicateAtOnce, memberUsers)
	for range cmp.Or(options.Members, 3) {
		g.Members = append(g.Members, g.start(options.Password, args...))
	}
	for _, replica := range g.Members[1:] {
		replica.follow(g.addrs[g.Members[0]])
	}
	g.Members[0].awaitReplicated(g.Members[1:])

	count := cmp.Or(options.Sentinels, 3)
	for range count {
		sentinel := g.start(options.SentinelPassword, "--sentinel")
		g.monitor(sentinel, g.Members[0], peer, count/2+1)
		g.Sentinels = append(g.Sentinels, sentinel)
	}
	g.Settle()
	return g
}

func (g *SentinelGroup) makeCertificate() {
	g.CAFile, g.keyFile = selfSigned(g.t)
	pair, err := tls.LoadX509KeyPair(g.CAFile, g.keyFile)
	require.NoError(g.t, err)
	g.TLSConfig = &tls.Config{RootCAs: x509.NewCertPool()}
	g.TLSConfig.RootCAs.AddCert(pair.Leaf)
}

func (g *SentinelGroup) start(password string, args ...string) *Node {
	g.t.Helper()
	if password != "" {
		args = slices.Concat([]string{"--requirepass", password}, args)
	}
	var tlsAddr string
	if g.options.TLS {
		port, err := redisproc.ReservePort()
		require.NoError(g.t, err)
		g.t.Cleanup(port.Release)
		tlsAddr = port.Addr()
		args = slices.Concat([]string{
			"--tls-port", port.String(), "--tls-replication", "yes", "--tls-auth-clients", "no",
			"--tls-cert-file", g.CAFile, "--tls-key-file", g.keyFile, "--tls-ca-cert-file", g.CAFile,
		}, args)
	}
	n := Start(g.t, 1, args...)[0]
	g.addrs[n] = cmp.Or(tlsAddr, n.Addr())
	return n
}

func (g *SentinelGroup) monitor(sentinel, primary *Node, user string, quorum int) {
	g.t.Helper()
	// A Sentinel that a busy machine stalls for 2 s would do nothing for the next 30.
	sentinel.Do("sentinel", "debug", "tilt-trigger", sentinelPatience.Milliseconds())
	if !g.options.UsualPace {
		sentinel.Do("sentinel", "debug", "info-period", 500, "publish-period", 250, "ask-period", 250)
	}
	host, port, err := net.SplitHostPort(g.addrs[primary])
	require.NoError(g.t, err)
	// In one write, or the Sentinel could connect as the default user in between.
	_, err = sentinel.Admin.Pipelined(context.Background(), func(p redis.Pipeliner) error {
		p.Do(context.Background(), "sentinel", "monitor", MasterName, host, port, quorum)
		p.Do(context.Background(), "sentinel", "set", MasterName, "auth-user", user, "auth-pass", serversPassword)
		return nil
	})
	require.NoError(g.t, err)
	sentinel.Do("sentinel", "set", MasterName, "down-after-milliseconds", 1000, "failover-timeout", 4000, "parallel-syncs", len(g.Members))
}

// StraySentinel starts a Sentinel that names this member as the primary for good, as one does that
// is cut off from the others. It returns the address.
func (g *SentinelGroup) StraySentinel(named *Node) string {
	g.t.Helper()
	sentinel := g.start(g.options.SentinelPassword, "--sentinel")
	g.monitor(sentinel, named, onlooker, 2)
	return g.addrs[sentinel]
}

// Isolate cuts a member off from the Sentinels and its replicas. Its clients stay.
func (g *SentinelGroup) Isolate(member *Node) {
	g.t.Helper()
	member.Do("acl", "setuser", peer, "-@all")
	member.Do("client", "kill", "user", peer)
}

// SentinelURL returns the URL of a group without passwords or TLS, given its Sentinels' addresses.
func SentinelURL(addrs []string) string {
	return "redis://" + addrs[0] + "?" + url.Values{"master_name": {MasterName}, "addr": addrs[1:]}.Encode()
}

// SentinelAddrs returns the host:port at which clients reach each Sentinel.
func (g *SentinelGroup) SentinelAddrs() []string {
	return each(g.Sentinels, func(n *Node) string { return g.addrs[n] })
}

// FailoverOptions returns the least that go-redis needs to reach the group.
func (g *SentinelGroup) FailoverOptions() *redis.FailoverOptions {
	return &redis.FailoverOptions{
		MasterName: MasterName, SentinelAddrs: g.SentinelAddrs(), TLSConfig: g.TLSConfig,
		Password: g.options.Password, SentinelPassword: g.options.SentinelPassword,
	}
}

// Client returns a go-redis client for the group, closed when the test ends.
func (g *SentinelGroup) Client() redis.UniversalClient {
	client := redis.NewFailoverClient(g.FailoverOptions())
	g.t.Cleanup(func() { _ = client.Close() })
	return client
}

// Primary waits until all Sentinels name the same primary, and returns it.
func (g *SentinelGroup) Primary() *Node {
	g.t.Helper()
	var named []string
	g.await("the Sentinels to agree", func() bool {
		named = slices.Compact(each(g.Sentinels, g.primaryAddr))
		return len(named) == 1
	})
	return g.Members[slices.IndexFunc(g.Members, func(n *Node) bool { return g.addrs[n] == named[0] })]
}

func (g *SentinelGroup) primaryAddr(sentinel *Node) string {
	addr, err := sentinel.Admin.Do(context.Background(), "sentinel", "get-master-addr-by-name", MasterName).StringSlice()
	require.NoError(g.t, err)
	return net.JoinHostPort(addr[0], addr[1])
}

// Failover asks for a planned failover, and returns once the Sentinels name a new
// primary. The old one takes writes until they get round to demoting it.
func (g *SentinelGroup) Failover() {
	g.t.Helper()
	old := g.Primary()
	g.await("a planned failover", func() bool {
		if g.Primary() != old {
			return true
		}
		// It is refused while one is under way, or no replica is fit. It can also be given up.
		if g.primaryAddr(g.Sentinels[0]) == g.addrs[old] {
			_ = g.Sentinels[0].Admin.Do(context.Background(), "sentinel", "failover", MasterName).Err()
		}
		return false
	})
}

// Crash kills the primary, and returns once the Sentinels name a new one.
func (g *SentinelGroup) Crash() {
	g.t.Helper()
	old := g.Primary()
	old.Kill()
	g.crashed = append(g.crashed, old)
	g.await("a failover after the crash", func() bool { return g.Primary() != old })
}

// Settle restarts the members that Crash killed, and waits until the Sentinels have
// made the group whole, and so ready for another failover.
func (g *SentinelGroup) Settle() {
	g.t.Helper()
	g.crashed.Restart()
	g.crashed = nil
	g.await("the group to be whole", func() bool {
		primary := g.Primary()
		astray := func(n *Node) bool { return n != primary && !n.follows(primary) }
		return !slices.ContainsFunc(g.Members, astray) && !slices.ContainsFunc(g.Sentinels, g.unready)
	})
}

// unready reports whether a Sentinel has yet to see all the others, and every replica in good order.
func (g *SentinelGroup) unready(sentinel *Node) bool {
	ctx := context.Background()
	replicas := redis.NewMapStringStringSliceCmd(ctx, "sentinel", "replicas", MasterName)
	require.NoError(g.t, sentinel.Admin.Process(ctx, replicas))
	fit := 0
	for _, replica := range replicas.Val() {
		if replica["flags"] == "slave" && replica["master-link-status"] == "ok" {
			fit++
		}
	}
	view := sentinel.Info("master0")
	return fit < len(g.Members)-1 || !strings.Contains(view, "status=ok") ||
		!strings.HasSuffix(view, "sentinels="+strconv.Itoa(len(g.Sentinels)))
}

func (g *SentinelGroup) await(what string, done func() bool) {
	g.t.Helper()
	// The pause keeps the questions from loading the machine.
	slowly := func() bool { time.Sleep(40 * time.Millisecond); return done() }
	require.True(g.t, done() || poll(sentinelPatience, slowly), "waited %v for: %s", sentinelPatience, what)
}
