package main

import (
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"regexp"
	"strings"

	"github.com/yuin/gopher-lua/parse"
)

// plant returns the text of a bug's file with the bug in it.
func (r *repository) plant(b *bug) (string, error) {
	original, err := fs.ReadFile(r.files, b.File)
	if err != nil {
		return "", err
	}
	text := string(original)
	for _, e := range b.Edits {
		if n := strings.Count(text, e.Old); n != 1 {
			return "", fmt.Errorf("it no longer applies: %s has %q %d times, and must have it once", b.File, e.Old, n)
		}
		text = strings.Replace(text, e.Old, e.New, 1)
	}
	if text == string(original) {
		return "", fmt.Errorf("it changes nothing in %s", b.File)
	}
	// A script that does not compile would fail every test, and so would seem to be caught.
	if path.Ext(b.File) == ".lua" {
		_, err = parse.Parse(strings.NewReader(text), b.File)
	} else {
		_, err = parser.ParseFile(token.NewFileSet(), b.File, text, parser.SkipObjectResolution)
	}
	if err != nil {
		return "", fmt.Errorf("it does not compile: %w", err)
	}
	return text, nil
}

// plantInModel returns the text of a model with one macro changed.
func (r *repository) plantInModel(m modelEdit) (string, error) {
	text, err := fs.ReadFile(r.files, path.Join("spec", m.File))
	if err != nil {
		return "", err
	}
	definition := regexp.MustCompile(`(?m)^(#define ` + regexp.QuoteMeta(m.Macro) + `(?:\([a-z, ]*\))?) .*`)
	if !definition.Match(text) {
		return "", fmt.Errorf("it no longer applies: %s has no macro %s", m.File, m.Macro)
	}
	return definition.ReplaceAllString(string(text), "${1} "+m.Body), nil
}
