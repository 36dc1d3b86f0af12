//go:build unix

package released

import (
	"encoding/json"
	"log"
	"os"
	"path/filepath"
	"testing"

	"go.uber.org/goleak"
	"golang.org/x/sync/errgroup"

	"github.com/goredlock/go-redlock/integration/internal/first"
)

// A version is one of the libraries. It is also the build tag of its driver.
type version string

const (
	oldest   version = "oldest"
	released version = "released"
	today    version = "today"
)

var (
	checkout string                 // the root of today's code
	trees    = map[version]string{} // the roots of the earlier versions' code
)

// driver returns the path of a version's driver. It is kept between runs, so that Go links it again
// only if it has changed.
func (v version) driver() string { return filepath.Join(checkout, ".tools", "drivers", string(v)) }

func TestMain(m *testing.M) {
	if err := prepare(); err != nil {
		log.Fatal(err)
	}
	goleak.VerifyTestMain(m)
}

// prepare builds the drivers. Today's inherits GOFLAGS, so under make test it has the race detector.
func prepare() (err error) {
	if checkout, err = filepath.Abs("../.."); err != nil {
		return err
	}
	for v, commit := range map[version]string{oldest: first.Commit, released: first.BeforeHorizon} {
		if trees[v], err = first.Tree(checkout, commit); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(filepath.Dir(today.driver()), 0o750); err != nil {
		return err
	}
	var builds errgroup.Group
	builds.Go(func() error {
		return first.Run(".", "go", "build", "-buildvcs=false", "-ldflags=-w", "-o", today.driver(), "./testdata/driver")
	})
	for v := range trees {
		builds.Go(v.buildDriver)
	}
	return builds.Wait()
}

// buildDriver compiles the driver as if it were a folder of an earlier version. That code cannot
// change, so the race detector would only slow it. To compile faster, the optimiser is off as well.
func (v version) buildDriver() error {
	source, err := filepath.Abs("testdata/driver")
	if err != nil {
		return err
	}
	files, err := os.ReadDir(source)
	if err != nil {
		return err
	}
	replace := map[string]string{}
	for _, file := range files {
		replace[filepath.Join(trees[v], "driver", file.Name())] = filepath.Join(source, file.Name())
	}
	overlay := v.driver() + ".json"
	if err := writeOverlay(overlay, replace); err != nil {
		return err
	}
	return first.Run(trees[v], "env", "GOWORK=off", "go", "build", "-buildvcs=false", "-ldflags=-w", "-tags", string(v),
		"-overlay", overlay, "-race=false", "-gcflags=all=-N -l -dwarf=false", "-gcflags=std=", "-o", v.driver(), "./driver")
}

// writeOverlay writes a file that has the go command read each key of replace from its value.
func writeOverlay(path string, replace map[string]string) error {
	text, err := json.Marshal(map[string]any{"Replace": replace})
	if err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o600)
}
