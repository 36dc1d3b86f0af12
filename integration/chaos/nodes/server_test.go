package nodes

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/chaos/child"
	"github.com/goredlock/go-redlock/integration/internal/rig"
)

func TestMain(m *testing.M) {
	child.Play(ReaperRole, Reap)
	rig.Main(m)
}

// A fault that did nothing would pass every check of a run.
func TestFaultsTakeEffect(t *testing.T) {
	backends := map[string]Backend{"processes": Processes{}}
	if containers, err := NewContainers(t.Context()); errors.Is(err, ErrNoDocker) {
		t.Log("processes only:", err)
	} else {
		require.NoError(t, err)
		backends["containers"] = containers
	}
	for name, backend := range backends {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx := t.Context()
			defer func() { require.NoError(t, backend.Close()) }()
			s, err := NewServer(ctx, backend)
			require.NoError(t, err)
			defer func() { require.NoError(t, s.Close()) }()
			restart := func() []string {
				require.NoError(t, s.Kill(ctx))
				require.Error(t, s.admin.Ping(ctx).Err())
				require.NoError(t, s.Start(ctx))
				return s.admin.Keys(ctx, "*").Val()
			}

			require.NoError(t, s.admin.Set(ctx, "old", 1, time.Hour).Err())
			require.NoError(t, s.Save(ctx))
			require.NoError(t, s.admin.Set(ctx, "new", 1, time.Hour).Err())
			require.Equal(t, []string{"old"}, restart())
			require.NoError(t, s.DropSnapshot(ctx))
			require.Empty(t, restart())

			require.NoError(t, s.Pause(ctx))
			rig.Eventually(t, "silence", func() bool { return s.admin.WithTimeout(200*time.Millisecond).Ping(ctx).Err() != nil })
			require.NoError(t, s.Resume(ctx))

			require.NoError(t, s.admin.Set(ctx, "short", 1, time.Hour).Err())
			require.NoError(t, s.admin.Set(ctx, "long", 1, 3*time.Hour).Err())
			require.NoError(t, s.AgeKeys(ctx, 2*time.Hour))
			keys, err := s.Keys(ctx)
			require.NoError(t, err)
			require.Len(t, keys, 1)
			require.InDelta(t, time.Hour, keys[0].Life, float64(time.Minute))
		})
	}
}
