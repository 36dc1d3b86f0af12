//go:build unix

package released

import (
	"log"
	"os"
	"path/filepath"
	"testing"

	"go.uber.org/goleak"
	"golang.org/x/sync/errgroup"

	"github.com/goredlock/go-redlock/integration/internal/first"
)

// A version is one of the two libraries.
type version string

const (
	released version = "released"
	today    version = "today"
)

var (
	checkout string // the root of today's code
	workDir  string // holds the release's code, and both drivers
)

func releasedTree() string { return filepath.Join(workDir, "tree") }

func (v version) driver() string { return filepath.Join(workDir, string(v)) }

type suite struct{ *testing.M }

func TestMain(m *testing.M) { goleak.VerifyTestMain(suite{m}) }

func (s suite) Run() int {
	var err error
	if workDir, err = os.MkdirTemp("", "redlock-released"); err != nil {
		log.Print(err)
		return 1
	}
	defer func() { _ = os.RemoveAll(workDir) }()
	if err := prepare(); err != nil {
		log.Print(err)
		return 1
	}
	return s.M.Run()
}

// prepare builds the drivers. They inherit GOFLAGS, so under make test they have the race detector.
func prepare() (err error) {
	if checkout, err = filepath.Abs("../.."); err != nil {
		return err
	}
	var builds errgroup.Group
	builds.Go(func() error {
		return first.Run(".", "go", "build", "-buildvcs=false", "-ldflags=-w", "-o", today.driver(), "./testdata/driver")
	})
	builds.Go(func() error {
		if err := first.Extract(checkout, workDir); err != nil {
			return err
		}
		dir := filepath.Join(releasedTree(), "driver")
		if err := os.CopyFS(dir, os.DirFS("testdata/driver")); err != nil {
			return err
		}
		return buildInRelease(dir, released.driver())
	})
	return builds.Wait()
}

// buildInRelease does not optimise the release's code: in a new folder, it is compiled on every run.
func buildInRelease(dir, binary string) error {
	return first.Run(dir, "env", "GOWORK=off", "go", "build", "-buildvcs=false", "-ldflags=-w",
		"-gcflags=github.com/goredlock/...=-N -l -dwarf=false", "-o", binary)
}
