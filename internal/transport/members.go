package transport

import (
	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"
)

// memberPoolSize is over twice the connections that a server's lanes keep.
const memberPoolSize = 32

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
	return &redis.Options{
		Addr: addr, DB: o.DB, ClientName: o.ClientName, Dialer: o.Dialer, OnConnect: o.OnConnect, Protocol: o.Protocol,
		Username: o.Username, Password: o.Password, AuthEmptyPassword: o.AuthEmptyPassword,
		CredentialsProvider: o.CredentialsProvider, CredentialsProviderContext: o.CredentialsProviderContext,
		StreamingCredentialsProvider: o.StreamingCredentialsProvider,
		DialTimeout:                  o.DialTimeout, TLSConfig: o.TLSConfig, ConnMaxLifetime: o.ConnMaxLifetime,
		ReadBufferSize: o.ReadBufferSize, WriteBufferSize: o.WriteBufferSize,

		PoolSize: memberPoolSize, MaxRetries: -1, DialerRetries: 1, DisableIdentity: true,
		MaintNotificationsConfig: &maintnotifications.Config{Mode: maintnotifications.ModeDisabled},
	}
}
