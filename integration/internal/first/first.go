// Package first gives tests the code of the versions that came before today's.
package first

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// These must never be replaced by later commits: their clients may still be running.
const (
	// Commit is the first released version.
	Commit = "e1238397378aa455a430992a4687e352f9587336"
	// BeforeHorizon is the last version whose holders rely on a server for their whole TTL.
	BeforeHorizon = "fad191e8c3dd01595b90df3d5fd07ced8860372c"
)

// Tree returns a folder with a commit of a checkout, which the caller must not change.
// It is always the same folder, so that Go compiles the code only once.
func Tree(checkout, commit string) (tree string, err error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	tree = filepath.Join(cache, "go-redlock-"+commit)
	if _, err := os.Stat(tree); err == nil {
		return tree, nil
	}
	dir, err := os.MkdirTemp(cache, "go-redlock-")
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if err := extract(checkout, commit, dir); err != nil {
		return "", err
	}
	if err := os.Rename(filepath.Join(dir, "tree"), tree); !errors.Is(err, os.ErrExist) { // another run may have been quicker
		return tree, err
	}
	return tree, nil
}

// extract unpacks a commit into the folder "tree" in dir.
func extract(checkout, commit, dir string) error {
	archive := filepath.Join(dir, "tree.tar")
	if err := Run(checkout, "git", "archive", "--prefix=tree/", "-o", archive, commit); err != nil {
		return fmt.Errorf("these tests need the released commits; in a shallow clone, run git fetch --unshallow: %w", err)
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
