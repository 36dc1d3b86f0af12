// Package first gives tests the code of the first released version.
package first

import (
	"fmt"
	"os/exec"
	"path/filepath"
)

// Commit must never be replaced by a later one: its clients may still be running.
const Commit = "e1238397378aa455a430992a4687e352f9587336"

// Extract unpacks that commit of a checkout into the folder "tree" in dir.
func Extract(checkout, dir string) error {
	archive := filepath.Join(dir, "tree.tar")
	if err := Run(checkout, "git", "archive", "--prefix=tree/", "-o", archive, Commit); err != nil {
		return fmt.Errorf("these tests need the released commit; in a shallow clone, run git fetch --unshallow: %w", err)
	}
	return Run(dir, "tar", "-xf", archive)
}

// Run runs a program in a folder. Its error has the output.
func Run(dir, program string, args ...string) error {
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s, in %s: %w\n%s", cmd, dir, err, output)
	}
	return nil
}
