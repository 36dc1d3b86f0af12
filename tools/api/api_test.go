package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const library = `package lib

const Limit = 3

type Option func(*options)

type options struct{ retries int }

type Status struct {
	*base
	Name string
	seen bool
}

type base struct{}

func (*base) Close() {}

func (s Status) Held() bool { return s.seen }

func Guard[T any](value T, opts ...Option) {}
`

var everything = []string{"./..."}

// listedModule returns a module whose listing is up to date.
func listedModule(t *testing.T) (root string) {
	root = t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(root, "go.mod"), []byte("module example.com/m\ngo 1.26\n"), 0o644))
	writePackage(t, root, "lib", library)
	require.NoError(t, run(root, everything, mode{write: true}))
	return root
}

func writePackage(t *testing.T, root, dir, source string) {
	require.NoError(t, os.MkdirAll(filepath.Join(root, dir), 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(root, dir, "lib.go"), []byte(source), 0o644))
}

func TestIncompatibleChangeFailsAndIsWrittenOnlyOnDemand(t *testing.T) {
	for report, edit := range map[string][2]string{
		"Status.Held: removed":                  {"Held", "held"},
		"Close, method set of *Status: removed": {"\t*base\n", ""},
		"Status.Name: changed":                  {"Name string", "Name int"},
		"Limit: value changed":                  {"= 3", "= 4"},
		"Guard: changed":                        {"value T,", "value T, n int,"},
		"old is comparable, new is not":         {"seen bool", "seen bool; all []int"},
		"api/lib.txt: package removed":          {"package lib", "package main\nfunc main() {}"},
	} {
		t.Run(report, func(t *testing.T) {
			t.Parallel()
			root := listedModule(t)
			writePackage(t, root, "lib", strings.Replace(library, edit[0], edit[1], 1))

			assert.ErrorContains(t, run(root, everything, mode{write: true}), report)
			assert.ErrorContains(t, run(root, everything, mode{}), report)
			require.NoError(t, run(root, everything, mode{write: true, breaking: true}))
			assert.NoError(t, run(root, everything, mode{}))
		})
	}
}

func TestAdditionFailsUntilItIsListed(t *testing.T) {
	root := listedModule(t)
	writePackage(t, root, "lib", library+"func More() {}\n")
	writePackage(t, root, "other", library)

	assert.EqualError(t, run(root, everything, mode{}), "out of date (run make api): api/lib.txt, api/other.txt")
	require.NoError(t, run(root, everything, mode{write: true}))
	assert.NoError(t, run(root, everything, mode{}))
}

func TestPrivateChangesPass(t *testing.T) {
	root := listedModule(t)
	writePackage(t, root, "lib", strings.Replace(library, "retries int", "retries, limit int", 1)+"func more() {}\n")
	writePackage(t, root, "internal/lib", library)

	assert.NoError(t, run(root, everything, mode{}))
}

func TestInternalTypeInTheAPIIsRefused(t *testing.T) {
	root := listedModule(t)
	writePackage(t, root, "internal/lib", library)
	writePackage(t, root, "other", "package other\nimport \"example.com/m/internal/lib\"\ntype Status = lib.Status\n")

	assert.ErrorContains(t, run(root, everything, mode{write: true}), "has a type of example.com/m/internal/lib")
}
