package addresses

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

// noLogin makes a server that repeats a password, as Redis does with the arguments of any
// command that it does not know.
var noLogin = []string{"--rename-command", "auth", "no-auth", "--rename-command", "hello", "no-hello"}

// transcript is a file with all that a client has shown.
type transcript struct{ *os.File }

func newTranscript(t *testing.T) transcript {
	file, err := os.Create(filepath.Join(t.TempDir(), "shown"))
	require.NoError(t, err)
	t.Cleanup(func() { _ = file.Close() })
	return transcript{file}
}

// Printf makes it a logger for go-redis.
func (s transcript) Printf(_ context.Context, format string, args ...any) {
	_, _ = fmt.Fprintf(s, format+"\n", args...)
}

func (s transcript) text(t *testing.T) string {
	data, err := os.ReadFile(s.Name())
	require.NoError(t, err)
	return string(data)
}

func (s transcript) options() []redlock.Option {
	return []redlock.Option{
		redlock.WithLogger(slog.New(slog.NewTextHandler(s, &slog.HandlerOptions{Level: slog.LevelDebug}))),
		redlock.WithHooks(redlock.Hooks{Exchange: func(_ string, _ time.Duration, err error) { s.Printf(context.Background(), "%v", err) }}),
	}
}

// requireDiscreet makes each kind of call, and checks that the cause is shown and the password is not.
func (s transcript) requireDiscreet(t *testing.T, c *redlock.Client, cause string) {
	ctx := t.Context()
	requireRefused(t, c, cause)
	_, waiting := c.Lock(ctx, name, redlock.WithMaxWait(200*time.Millisecond))
	_, inspecting := c.Inspect(ctx, name)
	_, listing := c.List(ctx, "")
	for _, err := range []error{waiting, inspecting, listing} {
		require.Error(t, err)
		s.Printf(ctx, "%v", err)
	}
	s.Printf(ctx, "%+v", c.Health(ctx))
	require.NoError(t, c.Close())
	assert.NotContains(t, s.text(t), "hunter")
}

func TestAServerThatRepeatsThePasswordDoesNotGetItShown(t *testing.T) {
	t.Parallel()
	addr := rig.Start(t, 1, noLogin...)[0].Addr()
	for kind, url := range map[string]string{
		"server":  "redis://:" + password + "@" + addr,
		"Cluster": "redis://me:" + password + "@" + addr + "?addr=" + addr,
	} {
		t.Run("Open/"+kind, func(t *testing.T) {
			t.Parallel()
			shown := newTranscript(t)
			shown.requireDiscreet(t, open(t, url, shown.options()...), "AUTH")
		})
	}
	failover := func() *redis.FailoverOptions {
		return &redis.FailoverOptions{MasterName: rig.MasterName, SentinelAddrs: []string{addr}, SentinelPassword: password, DialerRetries: 1, MaxRetries: -1}
	}
	for kind, client := range map[string]redis.UniversalClient{
		"server":              redis.NewClient(&redis.Options{Addr: addr, Password: password}),
		"Cluster":             redis.NewClusterClient(&redis.ClusterOptions{Addrs: []string{addr}, Password: password}),
		"Sentinel":            redis.NewFailoverClient(failover()),
		"Sentinel as Cluster": redis.NewFailoverClusterClient(failover()),
	} {
		t.Run("New/"+kind, func(t *testing.T) {
			t.Parallel()
			t.Cleanup(func() { _ = client.Close() })
			shown := newTranscript(t)
			shown.requireDiscreet(t, rig.New(t, []redis.UniversalClient{client}, shown.options()...), "AUTH")
		})
	}
}

func TestAClustersMemberThatRepeatsThePasswordDoesNotGetItShown(t *testing.T) {
	t.Parallel()
	member := rig.Start(t, 1, noLogin...)[0].Addr()
	client := redis.NewClusterClient(&redis.ClusterOptions{
		Password: password,
		ClusterSlots: func(context.Context) ([]redis.ClusterSlot, error) {
			return []redis.ClusterSlot{{End: 16383, Nodes: []redis.ClusterNode{{Addr: member}}}}, nil
		},
	})
	t.Cleanup(func() { _ = client.Close() })
	shown := newTranscript(t)
	shown.requireDiscreet(t, rig.New(t, []redis.UniversalClient{client}, shown.options()...), "AUTH")
}

// It is not parallel, as go-redis has one logger for the whole process.
func TestGoRedisDoesNotLogThePasswordOfAURL(t *testing.T) {
	addr, shown := rig.Start(t, 1, noLogin...)[0].Addr(), newTranscript(t)
	redis.SetLogger(shown)
	t.Cleanup(logging.Disable)
	for options, cause := range map[string]string{"": "AUTH", "?addr=" + addr: "AUTH", "?master_name=" + rig.MasterName: "not a Sentinel's"} {
		shown.requireDiscreet(t, open(t, "redis://:"+password+"@"+addr+options, shown.options()...), cause)
	}
}
