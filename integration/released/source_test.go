//go:build unix

package released

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/first"
)

// This test is not parallel, as a compiler would starve those that watch the time.
func TestTheReleasedExamplesCompileAgainstTodaysLibrary(t *testing.T) {
	// An overlay hides today's files, and shows the release's in their place.
	replace := map[string]string{}
	// Two examples start servers with redisproc, which is not part of the library.
	for _, dir := range []string{"examples", "internal/redisproc"} {
		for _, file := range goFiles(t, checkout, dir) {
			replace[filepath.Join(checkout, file)] = ""
		}
		for _, file := range goFiles(t, trees[released], dir) {
			replace[filepath.Join(checkout, file)] = filepath.Join(trees[released], file)
		}
	}
	overlay := filepath.Join(t.TempDir(), "overlay.json")
	require.NoError(t, writeOverlay(overlay, replace))

	// Unlike go build, this does not link each program.
	require.NoError(t, first.Run(checkout, "go", "list", "-export", "-overlay", overlay, "./examples/..."))
}

func goFiles(t *testing.T, tree, dir string) (files []string) {
	t.Helper()
	require.NoError(t, fs.WalkDir(os.DirFS(tree), dir, func(file string, _ fs.DirEntry, err error) error {
		if filepath.Ext(file) == ".go" {
			files = append(files, file)
		}
		return err
	}))
	return files
}
