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
	workDir  string                 // holds the drivers
)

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
	for v, commit := range map[version]string{oldest: first.Commit, released: first.BeforeHorizon} {
		if trees[v], err = first.Tree(checkout, commit); err != nil {
			return err
		}
	}
	var builds errgroup.Group
	builds.Go(func() error {
		return first.Run(".", "go", "build", "-buildvcs=false", "-ldflags=-w", "-o", today.driver(), "./testdata/driver")
	})
	for v := range trees {
		builds.Go(func() error { return v.build(".", "driver", "testdata/driver", v.driver()) })
	}
	return builds.Wait()
}

// build compiles a program in a module of an earlier version, with the files of source laid over
// the program's folder. To save time, it does not optimise that version's code.
func (v version) build(module, program, source, binary string) error {
	source, err := filepath.Abs(source)
	if err != nil {
		return err
	}
	files, err := os.ReadDir(source)
	if err != nil {
		return err
	}
	root, replace := filepath.Join(trees[v], module), map[string]string{}
	for _, file := range files {
		replace[filepath.Join(root, program, file.Name())] = filepath.Join(source, file.Name())
	}
	overlay := binary + ".json"
	if err := writeOverlay(overlay, replace); err != nil {
		return err
	}
	return first.Run(root, "env", "GOWORK=off", "go", "build", "-buildvcs=false", "-ldflags=-w", "-tags", string(v),
		"-overlay", overlay, "-gcflags=github.com/goredlock/...=-N -l -dwarf=false", "-o", binary, "./"+program)
}

// writeOverlay writes a file that has the go command read each key of replace from its value.
func writeOverlay(path string, replace map[string]string) error {
	text, err := json.Marshal(map[string]any{"Replace": replace})
	if err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o600)
}
