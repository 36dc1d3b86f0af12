// Package programs builds the client programs that a chaos run's workers run.
package programs

import (
	"fmt"
	"os/exec"
	"path/filepath"

	"github.com/goredlock/go-redlock/integration/chaos/history"
)

var sources = map[history.Version]string{history.Today: "./cmd/client", history.Redsync: "./cmd/control"}

// Build compiles a version's program into dir, and returns its path. It must be called from
// integration/chaos. The build inherits GOFLAGS, so under make test it has the race detector.
func Build(version history.Version, dir string) (string, error) {
	path := filepath.Join(dir, string(version))
	build := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-w", "-o", path, sources[version])
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%s: %w\n%s", build, err, output)
	}
	return path, nil
}
