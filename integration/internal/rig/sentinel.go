package rig

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/internal/testbed"
)

// MasterName is what the Sentinels of every SentinelGroup call it.
const MasterName = "locks"

// quickPeriods has the Sentinels find each other, and demote an old primary, within about a second.
var quickPeriods = map[string]time.Duration{
	"info-period": 500 * time.Millisecond, "publish-period": 250 * time.Millisecond, "ask-period": 250 * time.Millisecond,
}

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
	group   *testbed.SentinelGroup
	crashed Set
}

// StartSentinelGroup returns once the group is ready for a failover.
func StartSentinelGroup(t testing.TB, options SentinelOptions) *SentinelGroup {
	t.Helper()
	g := &SentinelGroup{t: t, options: options}
	if options.TLS {
		g.makeCertificate()
	}
	args := slices.Concat(testbed.SyncAtOnce, memberUsers)
	for range cmp.Or(options.Members, 3) {
		g.Members = append(g.Members, g.start(options.Password, args...))
	}
	for range cmp.Or(options.Sentinels, 3) {
		g.Sentinels = append(g.Sentinels, g.start(options.SentinelPassword, "--sentinel"))
	}
	var err error
	g.group, err = testbed.FormSentinelGroup(context.Background(), g.Members.servers(), g.Sentinels.servers(), g.watch(peer, len(g.Sentinels)/2+1))
	require.NoError(t, err)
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
		port := reservePort(g.t)
		tlsAddr = port.Addr()
		args = slices.Concat([]string{
			"--tls-port", port.String(), "--tls-replication", "yes", "--tls-auth-clients", "no",
			"--tls-cert-file", g.CAFile, "--tls-key-file", g.keyFile, "--tls-ca-cert-file", g.CAFile,
		}, args)
	}
	n := Start(g.t, 1, args...)[0]
	n.announced = cmp.Or(tlsAddr, n.Addr())
	return n
}

func (g *SentinelGroup) watch(user string, quorum int) testbed.Watch {
	watch := testbed.Watch{Name: MasterName, Quorum: quorum, FailoverTimeout: 4 * time.Second, User: user, Password: serversPassword}
	if !g.options.UsualPace {
		watch.Periods = quickPeriods
	}
	return watch
}

// StraySentinel starts a Sentinel that names this member as the primary for good, as one does that
// is cut off from the others. It returns the address.
func (g *SentinelGroup) StraySentinel(named *Node) string {
	g.t.Helper()
	sentinel := g.start(g.options.SentinelPassword, "--sentinel")
	require.NoError(g.t, g.watch(onlooker, 2).Start(context.Background(), sentinel.server(), named.server()))
	return sentinel.announced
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
	return each(g.Sentinels, func(n *Node) string { return n.announced })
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
	var shard testbed.Shard
	await(g.t, "the Sentinels to agree", func(ctx context.Context) (err error) {
		shard, err = g.group.Shard(ctx)
		return err
	})
	return g.Members[shard.Primary]
}

var errSamePrimary = errors.New("the Sentinels name the same primary as before")

func (g *SentinelGroup) checkReplaced(ctx context.Context, old *Node) error {
	shard, err := g.group.Shard(ctx)
	if err == nil && g.Members[shard.Primary] == old {
		return errSamePrimary
	}
	return err
}

// Failover asks for a planned failover, and returns once the Sentinels name a new
// primary. The old one takes writes until they get round to demoting it.
func (g *SentinelGroup) Failover() {
	g.t.Helper()
	old := g.Primary()
	await(g.t, "a planned failover", func(ctx context.Context) error {
		err := g.checkReplaced(ctx, old)
		if errors.Is(err, errSamePrimary) { // none is under way: it is yet to begin, or was given up
			err = errors.Join(err, g.group.AskForFailover(ctx))
		}
		return err
	})
}

// Crash kills the primary, and returns once the Sentinels name a new one.
func (g *SentinelGroup) Crash() {
	g.t.Helper()
	old := g.Primary()
	old.Kill()
	g.crashed = append(g.crashed, old)
	await(g.t, "a failover after the crash", func(ctx context.Context) error { return g.checkReplaced(ctx, old) })
}

// Settle restarts the members that Crash killed, and waits until the Sentinels have
// made the group whole, and so ready for another failover.
func (g *SentinelGroup) Settle() {
	g.t.Helper()
	g.crashed.Restart()
	g.crashed = nil
	await(g.t, "the group to be whole", g.group.CheckSettled)
}
