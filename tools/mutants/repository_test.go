package main

import (
	"io/fs"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryBugAppliesAndIsOnRecordAsCaught(t *testing.T) {
	repo, err := openRepository("../..")
	require.NoError(t, err)
	require.NotEmpty(t, repo.bugs)
	recorded, err := repo.readResults()
	require.NoError(t, err)

	for _, b := range repo.bugs {
		assert.NoError(t, recorded[b.Name].judge(b, checks), b.Name)
		for _, c := range checks {
			// A check that the catalogue does not name may be left out. The table then says so.
			if o := recorded[b.Name][c.name]; c.mustCatch(b) || o != notRun {
				assert.True(t, o.isCatch() || o == missed, "run: go run ./tools/mutants -checks %s %q", c.name, b.Name)
			}
		}
	}

	page, err := repo.page(recorded)
	require.NoError(t, err)
	written, err := fs.ReadFile(repo.files, pageFile)
	require.NoError(t, err)
	assert.Equal(t, page, string(written), "run: go run ./tools/mutants -table")
	assert.Equal(t, repo.current(recorded), recorded, "run: go run ./tools/mutants -table")
}
