//go:build unix

package released

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/job"
)

func TestHistoryShowsTheOldestVersionsTicksUnderItsACL(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile(filepath.Join(trees[oldest], "docs", "operations.md"))
	require.NoError(t, err)
	acl := strings.Fields("--" + string(regexp.MustCompile(`(?m)^user locks .*$`).Find(page)))
	nodes := rig.Start(t, 1, acl...)
	old := start(t, oldest, nodes.Addrs())
	c := rig.Open(t, []string{"redis://locks:PASSWORD@" + nodes[0].Addr()}, redlock.WithKeyPrefix("app:"), redlock.WithNodeTimeout(rig.Patience))

	first := time.Now().UTC().Truncate(time.Hour).Add(-time.Hour)
	second := first.Add(time.Hour)
	assert.Equal(t, "ran", old.must(t, "once", "app:report", first.Format(time.RFC3339), "succeed"))
	_, err = job.Once(t.Context(), c, "report", second, func(context.Context) error { return assert.AnError },
		job.WithStandBy(rig.Patience), job.WithMaxAttempts(2))
	require.ErrorIs(t, err, assert.AnError)
	assert.Equal(t, "ran", old.must(t, "once", "app:report", second.Format(time.RFC3339), "succeed"))

	runs, err := job.History(t.Context(), c, "report")
	require.NoError(t, err)
	require.Len(t, runs, 3)
	assert.Equal(t, job.Run{Tick: second, State: redlock.RunSucceeded}, runs[0])
	assert.Equal(t, assert.AnError.Error(), runs[1].Error)
	assert.Equal(t, job.Run{Tick: first, State: redlock.RunSucceeded}, runs[2])
	assert.Empty(t, nodes[0].Admin.ACLLog(t.Context(), 10).Val())
}
