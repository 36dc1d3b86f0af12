package main

import (
	"bytes"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/exp/apidiff"
)

const folder = "api"

type mode struct{ write, breaking bool }

func run(root string, patterns []string, m mode) error {
	root, err := filepath.Abs(root)
	if err != nil {
		return err
	}
	packages, imports, err := load(root, patterns)
	if err != nil {
		return err
	}
	listed, err := readListings(root)
	if err != nil {
		return err
	}
	var breaks []string
	for _, file := range slices.Sorted(maps.Keys(listed)) {
		for _, change := range incompatibilities(listed[file], packages[file], imports) {
			breaks = append(breaks, file+": "+change)
		}
	}
	if len(breaks) > 0 && !m.breaking {
		return fmt.Errorf("incompatible changes (make api BREAKING=1 accepts them):\n%s", strings.Join(breaks, "\n"))
	}

	fresh := map[string][]byte{}
	var stale []string
	for _, file := range slices.Sorted(maps.Keys(packages)) {
		if fresh[file], err = render(packages[file]); err != nil {
			return fmt.Errorf("%s: %w", packages[file].Path(), err)
		}
		if !bytes.Equal(fresh[file], listed[file]) {
			stale = append(stale, file)
		}
	}
	if m.write {
		return writeListings(root, listed, fresh)
	}
	if len(stale) > 0 {
		return fmt.Errorf("out of date (run make api): %s", strings.Join(stale, ", "))
	}
	return nil
}

// incompatibilities type-checks a listing, which is Go without function bodies, and
// gives it to apidiff as the old package.
func incompatibilities(listing []byte, current *types.Package, imports types.Importer) (changes []string) {
	if current == nil {
		return []string{"package removed"}
	}
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "", listing, 0)
	if err != nil {
		return []string{err.Error()}
	}
	config := types.Config{Importer: imports, IgnoreFuncBodies: true}
	old, err := config.Check(current.Path(), files, []*ast.File{file}, nil)
	if err != nil {
		return []string{err.Error()}
	}
	for _, change := range apidiff.Changes(old, current).Changes {
		if !change.Compatible {
			changes = append(changes, change.Message)
		}
	}
	return changes
}

func readListings(root string) (map[string][]byte, error) {
	listings, tree := map[string][]byte{}, os.DirFS(root)
	err := fs.WalkDir(tree, folder, func(file string, _ fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(file, ".txt") {
			listings[filepath.FromSlash(file)], err = fs.ReadFile(tree, file)
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		err = nil // every package is new
	}
	return listings, err
}

func writeListings(root string, old, fresh map[string][]byte) error {
	for file := range old {
		if err := os.Remove(filepath.Join(root, file)); err != nil {
			return err
		}
	}
	for file, listing := range fresh {
		file = filepath.Join(root, file)
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(file, listing, 0o644); err != nil {
			return err
		}
	}
	return nil
}
