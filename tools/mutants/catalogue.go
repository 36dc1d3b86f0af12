package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
)

const catalogueFile = "spec/bugs.yaml"

// harms has the words for the worst that a bug can do. The catalogue explains them.
var harms = []string{"two holders", "late loss", "bad token", "over the limit", "revived hold", "lost lock", "delay", "wrong answer", "stray key"}

type topic struct {
	Topic string
	Bugs  []*bug
}

// bug is one entry of the catalogue, whose first lines explain the fields.
type bug struct {
	Name, Rule, Harm string

	File  string
	Edits []edit

	Tests      []string
	Quick      bool
	Simulation bool
	Model      []modelEdit
	Chaos      []string
}

type edit struct{ Old, New string }

// modelEdit gives a macro of a model another body, for one search of spec/check.sh.
type modelEdit struct{ Search, File, Macro, Body string }

// repository is a checkout whose catalogue is known to apply.
type repository struct {
	root    string
	files   fs.FS
	topics  []topic
	bugs    []*bug
	folders map[string][]string // of each test, by its name

	recording sync.Mutex
}

func openRepository(root string) (*repository, error) {
	root, err := filepath.Abs(root)
	if err != nil {
		return nil, err
	}
	r := &repository{root: root, files: os.DirFS(root), folders: make(map[string][]string)}
	if err := errors.Join(r.decode(catalogueFile, &r.topics), fs.WalkDir(r.files, ".", r.noteTests)); err != nil {
		return nil, err
	}
	var flaws []error
	for _, t := range r.topics {
		for _, b := range t.Bugs {
			if err := r.validate(b); err != nil {
				flaws = append(flaws, fmt.Errorf("%s: %q: %w", catalogueFile, b.Name, err))
			}
			r.bugs = append(r.bugs, b)
		}
	}
	return r, errors.Join(flaws...)
}

func (r *repository) decode(file string, into any) error {
	text, err := fs.ReadFile(r.files, file)
	if err != nil {
		return err
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(into); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	return nil
}

var testFunction = regexp.MustCompile(`(?m)^func (Test\w+)\(`)

func (r *repository) noteTests(file string, entry fs.DirEntry, err error) error {
	switch {
	case err != nil:
		return err
	case entry.IsDir() && file != "." && strings.HasPrefix(entry.Name(), "."):
		return fs.SkipDir
	case !strings.HasSuffix(file, "_test.go"):
		return nil
	}
	text, err := fs.ReadFile(r.files, file)
	for _, match := range testFunction.FindAllStringSubmatch(string(text), -1) {
		r.folders[match[1]] = append(r.folders[match[1]], path.Dir(file))
	}
	return err
}

func (r *repository) validate(b *bug) error {
	switch {
	case b.Name == "" || r.find(b.Name) != nil:
		return errors.New("it needs a name of its own")
	case b.Rule == "":
		return errors.New("it names no rule")
	case !slices.Contains(harms, b.Harm):
		return fmt.Errorf("its harm must be one of %q", harms)
	case b.File == "" && (len(b.Model) == 0 || len(b.Edits)+len(b.Tests)+len(b.Chaos) > 0 || b.Simulation):
		return errors.New("it names no file")
	}
	for _, test := range b.Tests {
		if n := len(r.folders[test]); n != 1 {
			return fmt.Errorf("there are %d tests called %s", n, test)
		}
	}
	for _, line := range b.Chaos {
		if len(strings.Fields(line)) != 2 {
			return fmt.Errorf("%q is not a deployment and a fault", line)
		}
	}
	for _, m := range b.Model {
		if _, err := r.plantInModel(m); err != nil {
			return err
		}
	}
	if b.File == "" {
		return nil
	}
	_, err := r.plant(b)
	return err
}

func (r *repository) find(name string) *bug {
	if i := slices.IndexFunc(r.bugs, func(b *bug) bool { return b.Name == name }); i >= 0 {
		return r.bugs[i]
	}
	return nil
}
