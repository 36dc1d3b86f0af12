package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
)

// check is one of the four ways to catch a bug.
type check struct {
	name string
	// probes returns what the check runs for a bug. It has caught the bug if all of them do.
	probes func(*bug) []probe
	// mustCatch reports whether the catalogue names this check for a bug.
	mustCatch func(*bug) bool
}

var checks = []check{
	{"tests", testProbes, func(b *bug) bool { return len(b.Tests) > 0 }},
	{"simulation", simulationProbes, func(b *bug) bool { return b.Simulation }},
	{"model", modelProbes, func(b *bug) bool { return len(b.Model) > 0 }},
	{"chaos", chaosProbes, func(b *bug) bool { return len(b.Chaos) > 0 }},
}

// probe is a list of trials, which are run in turn until one catches the bug.
type probe []trial

// trial is one run of a program. Trials that have the same name do the same when there is no bug.
type trial struct {
	name string
	// run tries what is built in w. Nothing that is built in clean has a bug. Its error is for a
	// run that proves nothing.
	run func(ctx context.Context, w, clean *workshop) (finding, error)
}

// finding is what a trial that went as it should has found.
type finding struct {
	caught bool
	rule   string // of the chaos checker
	execution
}

func testProbes(b *bug) (probes []probe) {
	for _, test := range b.Tests {
		probes = append(probes, probe{{test, func(ctx context.Context, w, _ *workshop) (finding, error) {
			folder := w.folders[test][0]
			program, err := w.buildTests(ctx, folder)
			if err != nil {
				return finding{}, err
			}
			run := w.execute(ctx, folder, nil, program, "-test.v", "-test.parallel=8", "-test.timeout=2m", "-test.run=^"+test+"$")
			switch {
			case run.err == nil && strings.Contains(run.output, "\n--- PASS: "+test+" "):
				return finding{}, nil
			case run.err != nil && strings.Contains(run.output, "\n--- FAIL: "+test+" "):
				return finding{caught: true, execution: run}, nil
			default:
				return finding{}, run.explain("it neither passed nor failed")
			}
		}}})
	}
	return probes
}

// simulatedSeeds is how many seeds the simulation gets for each bug, counted from 1.
const simulatedSeeds = 45

func simulationProbes(b *bug) []probe {
	if b.File == "" {
		return nil
	}
	return []probe{{{fmt.Sprint("seeds 1 to ", simulatedSeeds), func(ctx context.Context, w, _ *workshop) (finding, error) {
		const folder = "internal/sim"
		program, err := w.buildTests(ctx, folder)
		if err != nil {
			return finding{}, err
		}
		env := []string{"SIM_SEED=1", fmt.Sprint("SIM_RUNS=", simulatedSeeds), "GOMAXPROCS=1"}
		run := w.execute(ctx, folder, env, program, "-test.v", "-test.failfast", "-test.run=Schedules$")
		switch {
		case run.err == nil && strings.Contains(run.output, "\n--- PASS: TestSchedules "):
			return finding{}, nil
		case run.err != nil && strings.Contains(run.output, "VIOLATION: "):
			return finding{caught: true, execution: run}, nil
		default:
			return finding{}, run.explain("it neither passed nor found a violation")
		}
	}}}}
}

func modelProbes(b *bug) (probes []probe) {
	for _, m := range b.Model {
		probes = append(probes, probe{{"the search " + m.Search, func(ctx context.Context, w, _ *workshop) (finding, error) {
			models, err := w.copyModel(m)
			if err != nil {
				return finding{}, err
			}
			run := w.execute(ctx, "spec", []string{"MODELS=" + models}, "./check.sh", m.Search)
			switch {
			case run.err == nil:
				return finding{}, nil
			case strings.HasPrefix(run.output, m.Search+": pan:1: assertion violated"):
				return finding{caught: true, execution: run}, nil
			default:
				return finding{}, run.explain("it did not finish")
			}
		}}})
	}
	return probes
}

// copyModel returns a new folder that has only m's model in it, with the edit if w has a bug.
func (w *workshop) copyModel(m modelEdit) (string, error) {
	text, err := fs.ReadFile(w.files, path.Join("spec", m.File))
	if w.bug != nil {
		var planted string
		planted, err = w.plantInModel(m)
		text = []byte(planted)
	}
	if err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(w.dir, "model-")
	if err != nil {
		return "", err
	}
	return dir, os.WriteFile(filepath.Join(dir, m.File), text, 0o644)
}

// chaosSeeds is how many seeds chaos gets to catch a bug with, counted from 1.
const chaosSeeds = 3

var violation = regexp.MustCompile(`(?m)^violation: (\S+) `)

func chaosProbes(b *bug) (probes []probe) {
	for _, line := range b.Chaos {
		var seeds probe
		for seed := 1; seed <= chaosSeeds; seed++ {
			words := strings.Fields(line)
			seeds = append(seeds, chaosTrial(words[0], words[1], seed))
		}
		probes = append(probes, seeds)
	}
	return probes
}

// chaosTrial has the bug only in the clients, so the harness that judges them is sound.
func chaosTrial(deployment, fault string, seed int) trial {
	return trial{fmt.Sprintf("%s %s, seed %d", deployment, fault, seed), func(ctx context.Context, w, clean *workshop) (finding, error) {
		const folder = "integration/chaos"
		harness, harnessErr := clean.buildTests(ctx, folder)
		client, clientErr := w.build(ctx, folder+"/cmd/client", "build")
		if err := errors.Join(harnessErr, clientErr); err != nil {
			return finding{}, err
		}
		env := []string{"CHAOS_CLIENT=" + client, "CHAOS_DEPLOYMENT=" + deployment, "CHAOS_FAULTS=" + fault, fmt.Sprint("CHAOS_SEED=", seed), "CHAOS_TIME=0s"}
		if deployment == "masters" {
			env = append(env, "CHAOS_BACKEND=processes")
		}
		run := w.execute(ctx, folder, env, harness, "-test.timeout=10m", "-test.run=^TestChaos$")
		switch rule := gravestRule(run.output); {
		case run.err == nil:
			return finding{}, nil
		case rule != "":
			return finding{caught: true, rule: rule, execution: run}, nil
		default:
			return finding{}, run.explain("it failed without a violation")
		}
	}}
}

// gravestRule returns the rule to show, of those that a run of chaos found broken. Two holders
// come first, and a lost lock last.
func gravestRule(output string) (rule string) {
	for _, found := range violation.FindAllStringSubmatch(output, -1) {
		if rule == "" || rule == "unexplained-loss" || found[1] == "overlap" {
			rule = found[1]
		}
	}
	return rule
}
