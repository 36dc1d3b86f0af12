// Package programs builds the client programs that a chaos run's workers run.
package programs

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/goredlock/go-redlock/integration/chaos/history"
	"github.com/goredlock/go-redlock/integration/internal/first"
)

const library = "github.com/goredlock/go-redlock"

// Build compiles a version's program into dir, and returns its path. It must be called from
// integration/chaos. The build inherits GOFLAGS, so under make test it has the race detector.
func Build(version history.Version, dir string) (string, error) {
	path := filepath.Join(dir, string(version))
	build := []string{"build", "-buildvcs=false", "-ldflags=-w", "-o", path}
	switch version {
	case history.Redsync:
		return path, first.Run(".", "go", append(build, "./cmd/control")...)
	case history.First:
		modfile, err := requireFirstVersion(dir)
		if err != nil {
			return "", err
		}
		return path, first.Run(".", "env", append([]string{"GOWORK=off", "go"}, append(build, "-tags=first", "-modfile="+modfile, "./cmd/client")...)...)
	default:
		return path, first.Run(".", "go", append(build, "./cmd/client")...)
	}
}

// requireFirstVersion writes a copy of this module's go.mod that has the first version for the library.
func requireFirstVersion(dir string) (modfile string, err error) {
	tree, err := firstVersion()
	if err != nil {
		return "", err
	}
	for _, name := range []string{"go.mod", "go.sum"} {
		text, err := os.ReadFile(filepath.Join("..", name))
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, name), text, 0o600)
		}
		if err != nil {
			return "", err
		}
	}
	modfile = filepath.Join(dir, "go.mod")
	return modfile, first.Run(dir, "go", "mod", "edit", "-replace", library+"="+tree, modfile)
}

// firstVersion returns a folder with its code. That is always the same one, so that the code is compiled only once.
func firstVersion() (tree string, err error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	tree = filepath.Join(cache, "go-redlock-"+first.Commit)
	if _, err := os.Stat(tree); err == nil {
		return tree, nil
	}
	dir, err := os.MkdirTemp(cache, "go-redlock-")
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if err := first.Extract("../..", dir); err != nil {
		return "", err
	}
	if err := os.Rename(filepath.Join(dir, "tree"), tree); !errors.Is(err, os.ErrExist) { // another run may have been quicker
		return tree, err
	}
	return tree, nil
}
