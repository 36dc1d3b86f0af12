//go:build unix

package released

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"go.uber.org/goleak"
	"golang.org/x/sync/errgroup"
)

// releasedCommit must never be replaced by a later one: its clients may still be running.
const releasedCommit = "e1238397378aa455a430992a4687e352f9587336"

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
		return run(".", "go", "build", "-buildvcs=false", "-ldflags=-w", "-o", today.driver(), "./testdata/driver")
	})
	builds.Go(func() error {
		if err := extractRelease(); err != nil {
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

func extractRelease() error {
	archive := releasedTree() + ".tar"
	if err := run(checkout, "git", "archive", "--prefix=tree/", "-o", archive, releasedCommit); err != nil {
		return fmt.Errorf("these tests need the released commit; in a shallow clone, run git fetch --unshallow: %w", err)
	}
	return run(workDir, "tar", "-xf", archive)
}

// buildInRelease does not optimise the release's code: in a new folder, it is compiled on every run.
func buildInRelease(dir, binary string) error {
	return run(dir, "env", "GOWORK=off", "go", "build", "-buildvcs=false", "-ldflags=-w",
		"-gcflags=github.com/goredlock/...=-N -l -dwarf=false", "-o", binary)
}

func run(dir, program string, args ...string) error {
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s, in %s: %w\n%s", cmd, dir, err, output)
	}
	return nil
}
