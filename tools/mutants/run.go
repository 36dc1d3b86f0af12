package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

// selection is what the command line asks for.
type selection struct {
	names  []string // parts of the names of bugs; none stands for all bugs
	checks []string
	quick  bool
}

func (s selection) pickChecks() (picked []check, _ error) {
	for _, name := range s.checks {
		i := slices.IndexFunc(checks, func(c check) bool { return c.name == name })
		if i < 0 {
			return nil, fmt.Errorf("there is no check %q", name)
		}
		picked = append(picked, checks[i])
	}
	return picked, nil
}

func (s selection) pickBugs(all []*bug) (picked []*bug, _ error) {
	for _, part := range s.names {
		if !slices.ContainsFunc(all, func(b *bug) bool { return strings.Contains(b.Name, part) }) {
			return nil, fmt.Errorf("no bug has %q in its name", part)
		}
	}
	for _, b := range all {
		named := len(s.names) == 0 || slices.ContainsFunc(s.names, func(part string) bool { return strings.Contains(b.Name, part) })
		if named && (b.Quick || !s.quick) {
			picked = append(picked, b)
		}
	}
	return picked, nil
}

// runner tries bugs, several at once.
type runner struct {
	*repository
	checks   []check
	clean    *workshop
	controls sync.Map // a func() error for each trial's name; see control
}

func (r *repository) run(ctx context.Context, s selection, jobs int) error {
	picked, checksErr := s.pickChecks()
	bugs, bugsErr := s.pickBugs(r.bugs)
	if err := errors.Join(checksErr, bugsErr); err != nil {
		return err
	}
	bugs = slices.DeleteFunc(bugs, func(b *bug) bool {
		return !slices.ContainsFunc(picked, func(c check) bool { return len(c.probes(b)) > 0 })
	})
	if len(bugs) == 0 {
		return errors.New("those checks have nothing to run for those bugs")
	}
	clean, err := r.newWorkshop(nil)
	if err != nil {
		return err
	}
	defer clean.close()

	start, runner := time.Now(), &runner{repository: r, checks: picked, clean: clean}
	failures := make([]error, len(bugs))
	var group errgroup.Group
	group.SetLimit(max(jobs, 1))
	for i, b := range bugs {
		group.Go(func() error {
			if err := runner.try(ctx, b); err != nil {
				failures[i] = fmt.Errorf("FAILED %q: %w", b.Name, err)
			}
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	log.Printf("Tried %d bugs in %v.", len(bugs), time.Since(start).Round(time.Second))
	return errors.Join(failures...)
}

// try runs the checks on one bug, and records their outcomes.
func (r *runner) try(ctx context.Context, b *bug) error {
	w, err := r.newWorkshop(b)
	if err != nil {
		return err
	}
	defer w.close()
	var failures []error
	found := make(outcomes)
	for _, c := range r.checks {
		probes, start := c.probes(b), time.Now()
		if len(probes) == 0 {
			continue
		}
		result, detail, err := r.runProbes(ctx, w, probes)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			result = inconclusive
			failures = append(failures, fmt.Errorf("%s: %w", c.name, err))
		}
		found[c.name] = result
		log.Printf("%-10s %-7s %5.1fs  %s (%s)", c.name, result, time.Since(start).Seconds(), b.Name, detail)
	}
	if err := r.record(b, found); err != nil {
		return err
	}
	recorded, err := r.readResults()
	return errors.Join(append(failures, err, recorded[b.Name].judge(b, r.checks))...)
}

// runProbes also returns the names of the trials that decided the outcome.
func (r *runner) runProbes(ctx context.Context, w *workshop, probes []probe) (_ outcome, detail string, _ error) {
	var catchers, rules []string
	for _, p := range probes {
		last, found, err := r.runProbe(ctx, w, p)
		if err != nil {
			return "", last.name, fmt.Errorf("%s: %w", last.name, err)
		}
		if !found.caught {
			return missed, last.name, nil
		}
		catchers = append(catchers, last.name)
		if found.rule != "" && !slices.Contains(rules, found.rule) {
			rules = append(rules, found.rule)
		}
	}
	return caughtBy(rules), strings.Join(catchers, "; "), nil
}

func (r *runner) runProbe(ctx context.Context, w *workshop, p probe) (last trial, found finding, err error) {
	for _, last = range p {
		found, err = last.run(ctx, w, r.clean)
		if err != nil {
			break
		}
		if found.caught {
			return last, found, r.control(ctx, last)
		}
	}
	return last, found, err
}

// control runs a trial without a bug, once. A trial that fails anyway would seem to catch every bug.
func (r *runner) control(ctx context.Context, t trial) error {
	once, _ := r.controls.LoadOrStore(t.name, sync.OnceValue(func() error {
		found, err := t.run(ctx, r.clean, r.clean)
		if found.caught {
			return found.explain("it fails without the bug too")
		}
		if err != nil {
			return fmt.Errorf("without the bug: %w", err)
		}
		return nil
	}))
	return once.(func() error)()
}
