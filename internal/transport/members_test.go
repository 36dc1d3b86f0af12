package transport

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
)

func TestAMembersClientLogsInAsTheUsersDoesButIsNotTunedLikeIt(t *testing.T) {
	errOurs, secure := errors.New("the user's own function"), &tls.Config{MinVersion: tls.VersionTLS13}
	dial := func(context.Context, string, string) (net.Conn, error) { return nil, errOurs }
	greet := func(context.Context, *redis.Conn) error { return errOurs }
	login := func(context.Context) (string, string, error) { return "", "", errOurs }

	single := redis.NewClient(&redis.Options{
		Addr: "seed.invalid:1", Dialer: dial, OnConnect: greet, CredentialsProviderContext: login, TLSConfig: secure,
		Username: "user", Password: "secret", ClientName: "app", Protocol: 2, DialTimeout: time.Minute,
		PoolSize: 1, MaxRetries: 9,
	})
	defer func() { assert.NoError(t, single.Close()) }()
	cluster := &redis.ClusterOptions{
		NewClient: redis.NewClient, Dialer: dial, OnConnect: greet, CredentialsProviderContext: login, TLSConfig: secure,
		Username: "user", Password: "secret", ClientName: "app", Protocol: 2, DialTimeout: time.Minute,
		PoolSize: 1, MaxRetries: 9,
	}

	for name, newMember := range map[string]func(string) *redis.Client{
		"a client of one member": membersBehind(single), "a Cluster's client": membersOfCluster(cluster),
	} {
		t.Run(name, func(t *testing.T) {
			member := newMember("member.invalid:2")
			defer func() { assert.NoError(t, member.Close()) }()
			o := member.Options()

			assert.Equal(t, []any{"member.invalid:2", "user", "secret", "app", 2, time.Minute},
				[]any{o.Addr, o.Username, o.Password, o.ClientName, o.Protocol, o.DialTimeout})
			assert.Equal(t, secure, o.TLSConfig)
			_, err := o.Dialer(t.Context(), "tcp", o.Addr)
			assert.ErrorIs(t, err, errOurs)
			_, _, err = o.CredentialsProviderContext(t.Context())
			assert.ErrorIs(t, err, errOurs)
			assert.ErrorIs(t, o.OnConnect(t.Context(), nil), errOurs)

			assert.Equal(t, memberPoolSize, o.PoolSize)
			assert.LessOrEqual(t, o.MaxRetries, 0)
		})
	}
}
