package records

import (
	"context"
	"errors"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/job"
)

func TestAJobThatCanNeverRunSaysWhy(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	c := rig.Open(t, nodes.Addrs())
	nodes.Do("set", "text", "the application's")
	nodes.Do("rpush", "list", "the application's")
	for i := range 1000 {
		nodes.Do("zadd", "old{old}:ticks~redlock", someTick.UnixMilli()+int64(1+i), someTick.UnixMilli()+int64(1+i))
	}
	for name, cause := range map[string]string{"text": "another program has a key", "list": "another program has a key", "old": "older than the 1000"} {
		outcome, err := job.Once(t.Context(), c, name, someTick, nothing, job.WithStandBy(time.Hour))
		assert.Empty(t, outcome)
		assert.ErrorIs(t, err, redlock.ErrInvalid)
		assert.ErrorContains(t, err, cause)
	}
	nodes.Do("set", "theirs", "another library's lock", "px", 60_000)
	outcome, err := job.Once(t.Context(), c, "theirs", someTick, nothing)
	assert.NoError(t, err)
	assert.Equal(t, job.Busy, outcome)
}

func TestAStandByThatCountsAttemptsReadsLittle(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 1)
	c := rig.Open(t, nodes.Addrs())
	for i := range 100 {
		_, err := job.Once(t.Context(), c, "report", someTick.Add(time.Duration(-1-i)*time.Hour), func(context.Context) error { return errors.New(strings.Repeat("x", 1000)) })
		require.Error(t, err)
	}
	const standBys = 50
	lock, err := c.Lock(t.Context(), "report")
	require.NoError(t, err)
	before := nodes[0].Stat("total_net_output_bytes")
	var all sync.WaitGroup
	for range standBys {
		all.Go(func() {
			outcome, _ := job.Once(t.Context(), c, "report", someTick, nothing, job.WithStandBy(2500*ms), job.WithMaxAttempts(3))
			assert.Equal(t, job.Busy, outcome)
		})
	}
	all.Wait()
	assert.Less(t, nodes[0].Stat("total_net_output_bytes")-before, standBys*3000, "the history has 100 KB")
	assert.NoError(t, lock.Unlock(t.Context()))
}

func TestAJobsErrorIsRecordedSafely(t *testing.T) {
	t.Parallel()
	c := rig.Open(t, rig.Start(t, 1).Addrs())
	for want, failure := range map[string]error{"postgres://ann:***@db": errors.New("postgres://ann:hunter2@db"), "a nil *url.Error": (*url.Error)(nil)} {
		_, err := job.Once(t.Context(), c, "report", someTick, func(context.Context) error { return failure })
		require.Error(t, err)
		runs, err := job.History(t.Context(), c, "report")
		require.NoError(t, err)
		assert.Contains(t, runs[0].Error, want)
	}
}
