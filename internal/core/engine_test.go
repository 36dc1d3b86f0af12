package core_test

import (
	"go/scanner"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	recipeWord = regexp.MustCompile(`(?i)^(ticks?|jobs?|leaders?|elections?|pacer?|burst|limited)$`)
	notEngine  = map[string]bool{"proc": true, "memnode": true, "redisproc": true, "testbed": true}
	wordOfName = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)
)

// A recipe is whole in its own package. So no name in the engine's Go or Lua speaks of one.
func TestTheEngineKnowsNoRecipe(t *testing.T) {
	var files []string
	for _, pattern := range []string{"../*/*.go", "../*/*.lua", "../../scripts/*", "../../quorum/*", "../../clock/*"} {
		found, err := filepath.Glob(pattern)
		require.NoError(t, err)
		require.NotEmpty(t, found, pattern)
		files = append(files, found...)
	}
	for _, file := range files {
		if strings.HasSuffix(file, "_test.go") || notEngine[filepath.Base(filepath.Dir(file))] {
			continue
		}
		for _, name := range append(namesIn(t, file), filepath.ToSlash(file)) {
			for _, word := range wordOfName.FindAllString(name, -1) {
				assert.False(t, recipeWord.MatchString(word), "%s has the name %s", file, name)
			}
		}
	}
}

// namesIn leaves out comments and strings. Go's scanner finds Lua's names too.
func namesIn(t *testing.T, file string) (names []string) {
	source, err := os.ReadFile(file)
	require.NoError(t, err)
	if filepath.Ext(file) == ".lua" {
		source = []byte(strings.ReplaceAll(string(source), "--", "//"))
	}
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile(file, -1, len(source)), source, nil, 0)
	for _, kind, text := s.Scan(); kind != token.EOF; _, kind, text = s.Scan() {
		if kind == token.IDENT {
			names = append(names, text)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
