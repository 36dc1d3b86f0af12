package dial

import (
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// newClient dials nothing: go-redis waits for the first command.
func newClient(t *testing.T, text string, config Config) redis.UniversalClient {
	t.Helper()
	client := only(t, text).NewClient(config)
	t.Cleanup(func() { assert.NoError(t, client.Close()) })
	return client
}

// serverOptions returns the options with which client talks to a server that keeps locks.
func serverOptions(t *testing.T, client redis.UniversalClient) *redis.Options {
	t.Helper()
	// The transport goes by these methods too.
	c, ok := client.(interface {
		Options() *redis.Options
		WithTimeout(time.Duration) *redis.Client
	})
	require.True(t, ok)
	return c.Options()
}

func TestEveryKindOfNodeIsTunedAlike(t *testing.T) {
	config := Config{NodeTimeout: time.Second}
	for _, text := range []string{"redis://a:1?max_retries=3", "redis://a:1?max_retries=3&master_name=m"} {
		o := serverOptions(t, newClient(t, text, config))
		assert.Equal(t, []any{2, dialTimeout, 5 * time.Second, poolSize, 0, 1, true, maintnotifications.ModeDisabled},
			[]any{o.Protocol, o.DialTimeout, o.ReadTimeout, o.PoolSize, o.MaxRetries, o.DialerRetries, o.DisableIdentity, o.MaintNotificationsConfig.Mode}, text)

		o = serverOptions(t, newClient(t, text+"&protocol=3&dial_timeout=7&read_timeout=8&pool_size=9", config))
		assert.Equal(t, []any{3, 7 * time.Second, 8 * time.Second, 9}, []any{o.Protocol, o.DialTimeout, o.ReadTimeout, o.PoolSize}, text)
	}
	o := newClient(t, "redis://a:1?max_retries=3&addr=b:2", config).(*redis.ClusterClient).Options()
	assert.Equal(t, []any{2, dialTimeout, 5 * time.Second, poolSize, -1, 1, true, maintnotifications.ModeDisabled},
		[]any{o.Protocol, o.DialTimeout, o.ReadTimeout, o.PoolSize, o.MaxRetries, o.DialerRetries, o.DisableIdentity, o.MaintNotificationsConfig.Mode})
}

func TestAGroupHasOneNameHoweverItIsWritten(t *testing.T) {
	for _, text := range []string{
		"redis://a:1?master_name=m&addr=b:2",
		"rediss://me:hunter2@B:2/1?addr=a:1&addr=b:2&master_name=m&password=hunter2",
	} {
		named, ok := newClient(t, text, Config{NodeTimeout: time.Second}).(interface{ NodeName() string })
		require.True(t, ok)
		assert.Equal(t, "sentinel m at a:1,b:2", named.NodeName())
	}
}
