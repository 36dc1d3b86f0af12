package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// Each bug has its packages compiled and linked again, which takes longer than most checks do.
// These flags shorten that. They leave other modules alone, so those come from the build cache.
var buildFlags = []string{"-gcflags=github.com/goredlock/go-redlock/...=-l -dwarf=false", "-ldflags=-s -w"}

// workshop is a temporary folder in which programs are built, with one bug in them or with none.
// The compiler reads the changed file from there, through an overlay, so the checkout stays as it is.
type workshop struct {
	*repository
	bug *bug // nil for none
	dir string

	mu    sync.Mutex
	built map[string]string // the path of each program, by the command that built it
}

func (r *repository) newWorkshop(b *bug) (*workshop, error) {
	dir, err := os.MkdirTemp("", "mutant-")
	return &workshop{repository: r, bug: b, dir: dir, built: make(map[string]string)}, err
}

func (w *workshop) close() { _ = os.RemoveAll(w.dir) } // it is only a temporary folder

// buildTests returns the path of a folder's test program.
func (w *workshop) buildTests(ctx context.Context, folder string) (string, error) {
	return w.build(ctx, folder, "test", "-c", "-vet=off")
}

func (w *workshop) build(ctx context.Context, folder string, command ...string) (string, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	key := fmt.Sprint(folder, command)
	if program, found := w.built[key]; found {
		return program, nil
	}
	overlay, err := w.writeOverlay()
	if err != nil {
		return "", err
	}
	program := filepath.Join(w.dir, fmt.Sprint(len(w.built), "-", filepath.Base(folder)))
	args := append(append(command, buildFlags...), "-overlay", overlay, "-o", program)
	if run := w.execute(ctx, folder, nil, "go", args...); run.err != nil {
		return "", run.explain(folder + " does not compile")
	}
	w.built[key] = program
	return program, nil
}

func (w *workshop) writeOverlay() (string, error) {
	replace := make(map[string]string)
	if w.bug != nil {
		text, err := w.plant(w.bug)
		planted := filepath.Join(w.dir, filepath.Base(w.bug.File))
		if err := errors.Join(err, os.WriteFile(planted, []byte(text), 0o644)); err != nil {
			return "", err
		}
		replace[filepath.Join(w.root, w.bug.File)] = planted
	}
	overlay := filepath.Join(w.dir, "overlay.json")
	text, err := json.Marshal(map[string]any{"Replace": replace})
	return overlay, errors.Join(err, os.WriteFile(overlay, text, 0o644))
}

// execution is what became of a program.
type execution struct {
	output string
	err    error
}

// execute runs a program in a folder of the repository.
func (w *workshop) execute(ctx context.Context, folder string, env []string, program string, args ...string) execution {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = filepath.Join(w.root, folder)
	cmd.Env = append(cmd.Environ(), env...)
	// An interrupt lets chaos remove its containers.
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 30 * time.Second
	output, err := cmd.CombinedOutput()
	return execution{string(output), err}
}

// explain makes an error of the start and the end of the output.
func (e execution) explain(what string) error {
	const kept = 25
	lines := strings.Split(strings.TrimSpace(e.output), "\n")
	if len(lines) > 2*kept {
		lines = append(append(lines[:kept], "..."), lines[len(lines)-kept:]...)
	}
	if e.err != nil {
		what += " (" + e.err.Error() + ")"
	}
	return fmt.Errorf("%s:\n\t%s", what, strings.Join(lines, "\n\t"))
}
