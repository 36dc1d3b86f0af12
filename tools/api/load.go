package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// load compiles the packages that match, and returns the public ones by the path of
// their listing, with an importer for all that they depend on.
func load(root string, patterns []string) (map[string]*types.Package, types.Importer, error) {
	list := exec.Command("go", append([]string{"list", "-export", "-deps", "-json=ImportPath,Name,Dir,Export,DepOnly,GoFiles"}, patterns...)...)
	list.Dir, list.Stderr = root, os.Stderr
	out, err := list.Output()
	if err != nil {
		return nil, nil, fmt.Errorf("go list: %w", err)
	}
	exports := map[string]string{}
	imports := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		if exports[path] == "" {
			return nil, errors.New("no longer a dependency")
		}
		return os.Open(exports[path])
	})
	public := map[string]*types.Package{}
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var p struct {
			ImportPath, Name, Dir, Export string
			DepOnly                       bool
			GoFiles                       []string
		}
		if err := decoder.Decode(&p); err != nil {
			return nil, nil, err
		}
		exports[p.ImportPath] = p.Export
		if p.DepOnly || p.Name == "main" || len(p.GoFiles) == 0 || isInternal(p.ImportPath) {
			continue
		}
		dir, err := filepath.Rel(root, p.Dir)
		if err != nil {
			return nil, nil, err
		}
		if public[filepath.Join(folder, dir+".txt")], err = imports.Import(p.ImportPath); err != nil {
			return nil, nil, err
		}
	}
	return public, imports, nil
}

func isInternal(path string) bool { return slices.Contains(strings.Split(path, "/"), "internal") }
