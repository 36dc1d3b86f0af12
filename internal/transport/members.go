package transport

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"

	"github.com/goredlock/go-redlock/internal/cluster"
)

// memberPoolSize is over twice the connections that a server's lanes keep.
const memberPoolSize = 32

var (
	errClosed    = errors.New("the client is closed")
	errNoPrimary = errors.New("no primary was named")
)

// members has a go-redis client for each of a node's servers that is in use.
type members struct {
	ctx       context.Context // ends when the endpoint is closed
	ioTimeout time.Duration
	given     singleServer // the user's client, if that is for one address
	newClient func(addr string) *redis.Client

	clientsMu sync.Mutex
	clients   map[string]*redis.Client
}

// clientOf returns the client that leads to a shard's primary.
func (m *members) clientOf(s cluster.Shard) (singleServer, error) {
	if s.ViaGiven {
		return m.given, nil
	}
	m.clientsMu.Lock()
	defer m.clientsMu.Unlock()
	switch {
	case m.ctx.Err() != nil:
		return nil, errClosed
	case s.Primary == "":
		return nil, errNoPrimary
	case m.clients[s.Primary] == nil:
		m.clients[s.Primary] = m.newClient(s.Primary)
	}
	return m.clients[s.Primary], nil
}

// clientUntil returns a client that has no connection yet. It is closed when ctx ends, which ends its reads.
func (m *members) clientUntil(ctx context.Context, addr string) *redis.Client {
	fresh := m.newClient(addr)
	context.AfterFunc(ctx, func() { _ = fresh.Close() })
	return fresh
}

// addrOf returns the address that is dialled for a shard.
func (m *members) addrOf(s cluster.Shard) string {
	if s.ViaGiven {
		return m.given.WithTimeout(0).Options().Addr
	}
	return s.Primary
}

// retire closes the clients of some addresses, which ends the reads that wait on them.
func (m *members) retire(addrs ...string) {
	m.clientsMu.Lock()
	defer m.clientsMu.Unlock()
	for _, addr := range addrs {
		if client := m.clients[addr]; client != nil {
			delete(m.clients, addr)
			go client.Close() //nolint:errcheck // It can block on TLS, and has nothing to lose.
		}
	}
}

func (m *members) retireAll() {
	m.clientsMu.Lock()
	addrs := slices.Collect(maps.Keys(m.clients))
	m.clientsMu.Unlock()
	m.retire(addrs...)
}

// membersOfCluster makes clients for a Cluster's members, with the user's way to connect.
func membersOfCluster(o *redis.ClusterOptions) func(addr string) *redis.Client {
	return func(addr string) *redis.Client {
		return o.NewClient(memberOptions(addr, &redis.Options{
			ClientName: o.ClientName, Dialer: o.Dialer, OnConnect: o.OnConnect, Protocol: o.Protocol,
			Username: o.Username, Password: o.Password, AuthEmptyPassword: o.AuthEmptyPassword,
			CredentialsProvider: o.CredentialsProvider, CredentialsProviderContext: o.CredentialsProviderContext,
			StreamingCredentialsProvider: o.StreamingCredentialsProvider,
			DialTimeout:                  o.DialTimeout, TLSConfig: o.TLSConfig, ConnMaxLifetime: o.ConnMaxLifetime,
			ReadBufferSize: o.ReadBufferSize, WriteBufferSize: o.WriteBufferSize,
		}))
	}
}

// membersBehind is membersOfCluster for a client of one member.
func membersBehind(client singleServer) func(addr string) *redis.Client {
	return func(addr string) *redis.Client {
		return redis.NewClient(memberOptions(addr, client.WithTimeout(0).Options()))
	}
}

// memberOptions keeps how to dial and log in, the database, and the sizes of the buffers. The rest of a user's tuning is for other work.
func memberOptions(addr string, o *redis.Options) *redis.Options {
	options := &redis.Options{
		Addr: addr, DB: o.DB, ClientName: o.ClientName, Dialer: o.Dialer, OnConnect: o.OnConnect, Protocol: o.Protocol,
		Username: o.Username, Password: o.Password, AuthEmptyPassword: o.AuthEmptyPassword,
		CredentialsProvider: o.CredentialsProvider, CredentialsProviderContext: o.CredentialsProviderContext,
		StreamingCredentialsProvider: o.StreamingCredentialsProvider,
		DialTimeout:                  o.DialTimeout, TLSConfig: o.TLSConfig, ConnMaxLifetime: o.ConnMaxLifetime,
		ReadBufferSize: o.ReadBufferSize, WriteBufferSize: o.WriteBufferSize,

		PoolSize: memberPoolSize, PipelinePoolSize: -1, MaxRetries: -1, DialerRetries: 1, DisableIdentity: true,
		MaintNotificationsConfig: &maintnotifications.Config{Mode: maintnotifications.ModeDisabled},
	}
	if addr == o.Addr {
		options.Network = o.Network
	}
	return options
}
