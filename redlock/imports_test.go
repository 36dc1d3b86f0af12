package redlock_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// What a recipe needs from an internal package, a user's own recipe needs too, and
// cannot have. Every package below redlock and contrib counts, so a new one does.
func TestRecipesImportNoInternalPackage(t *testing.T) {
	repository, checked := os.DirFS(".."), 0
	check := func(file string, _ fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case file == "redlock/redlocktest": // it serves nodes, and is no recipe
			return fs.SkipDir
		case path.Dir(file) == "redlock", path.Ext(file) != ".go", strings.HasSuffix(file, "_test.go"):
			return nil
		}
		parsed, err := parser.ParseFile(token.NewFileSet(), path.Join("..", file), nil, parser.ImportsOnly)
		require.NoError(t, err)
		for _, spec := range parsed.Imports {
			imported, err := strconv.Unquote(spec.Path.Value)
			require.NoError(t, err)
			assert.NotContains(t, strings.Split(imported, "/"), "internal", "%s imports %s", file, imported)
		}
		checked++
		return nil
	}
	require.NoError(t, fs.WalkDir(repository, "redlock", check))
	assert.Positive(t, checked)

	// A download of this module alone lacks contrib, whose packages are modules of their own.
	if err := fs.WalkDir(repository, "contrib", check); err != nil {
		assert.ErrorIs(t, err, fs.ErrNotExist)
	}
}
