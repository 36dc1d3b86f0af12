package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	resultsFile    = "spec/bug-results.yaml"
	resultsHeading = "# What each check made of each bug in bugs.yaml, when it was last run. tools/mutants writes this file.\n"
)

// outcome is what a check made of a bug. A catch by chaos also names the checker's rules.
type outcome string

const (
	notRun       outcome = ""
	caught       outcome = "caught"
	missed       outcome = "missed"
	inconclusive outcome = "error"
)

func caughtBy(rules []string) outcome {
	if len(rules) == 0 {
		return caught
	}
	return caught + outcome(" ("+strings.Join(rules, ", ")+")")
}

func (o outcome) isCatch() bool { return strings.HasPrefix(string(o), string(caught)) }

// outcomes has those of one bug, by the name of the check.
type outcomes map[string]outcome

// judge returns an error if one of some checks had to catch the bug and did not, or if all four
// have had their turn and none did.
func (o outcomes) judge(b *bug, some []check) error {
	var failures []error
	for _, c := range some {
		if c.mustCatch(b) && o[c.name] == missed {
			failures = append(failures, fmt.Errorf("%s must catch it, and missed it", c.name))
		}
	}
	mayBeCaught := func(c check) bool { return len(c.probes(b)) > 0 && o[c.name] != missed }
	if !slices.ContainsFunc(checks, mayBeCaught) {
		failures = append(failures, errors.New("it escapes every check"))
	}
	return errors.Join(failures...)
}

// results has the outcomes of all bugs, by name.
type results map[string]outcomes

func (r *repository) readResults() (results, error) {
	recorded := make(results)
	if err := r.decode(resultsFile, &recorded); err != nil && !errors.Is(err, os.ErrNotExist) && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return recorded, nil
}

// record adds a bug's new outcomes, if b is not nil, to those that are kept, and writes the table.
// It drops the outcomes of bugs and checks that the catalogue no longer has.
func (r *repository) record(b *bug, found outcomes) error {
	r.recording.Lock()
	defer r.recording.Unlock()
	recorded, err := r.readResults()
	if err != nil {
		return err
	}
	if b != nil {
		merged := make(outcomes)
		maps.Copy(merged, recorded[b.Name])
		maps.Copy(merged, found)
		recorded[b.Name] = merged
	}
	recorded = r.current(recorded)
	text, err := yaml.Marshal(recorded)
	if err != nil {
		return err
	}
	page, err := r.page(recorded)
	if err != nil {
		return err
	}
	return errors.Join(r.replace(resultsFile, resultsHeading+string(text)), r.replace(pageFile, page))
}

// current returns the outcomes that the catalogue still asks for.
func (r *repository) current(recorded results) results {
	kept := make(results)
	for _, b := range r.bugs {
		for _, c := range checks {
			if o := recorded[b.Name][c.name]; o != notRun && len(c.probes(b)) > 0 {
				if kept[b.Name] == nil {
					kept[b.Name] = make(outcomes)
				}
				kept[b.Name][c.name] = o
			}
		}
	}
	return kept
}

// replace writes a file in one step, as another bug's job may be reading it.
func (r *repository) replace(file, text string) error {
	file = filepath.Join(r.root, file)
	draft := fmt.Sprint(file, ".", os.Getpid())
	if err := os.WriteFile(draft, []byte(text), 0o644); err != nil {
		return err
	}
	return os.Rename(draft, file)
}
