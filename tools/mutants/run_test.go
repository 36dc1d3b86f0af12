package main

import (
	"io/fs"
	"log"
	"os"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMain(m *testing.M) {
	// With the race detector, each tiny program would be slow to link and sleep for a second at its exit.
	if err := os.Setenv("GOFLAGS", "-buildvcs=false"); err != nil {
		log.Fatal(err)
	}
	m.Run()
}

const (
	tinyLibrary = `package tiny

func Majority(n int) int { return n/2 + 1 }
`
	tinyTests = `package tiny

import "testing"

func TestMajority(t *testing.T) {
	if Majority(3) != 2 {
		t.Fail()
	}
}
func TestBlind(t *testing.T)   {}
func TestBroken(t *testing.T)  { t.Fail() }
func TestSkipped(t *testing.T) { t.Skip() }
`
	// tinyChaos stands in for the harness. What it does depends on the fault that it is given.
	tinyChaos = `package chaos

import (
	"fmt"
	"os"
	"os/exec"
	"testing"
)

func TestChaos(t *testing.T) {
	wrong := exec.Command(os.Getenv("CHAOS_CLIENT")).Run() != nil
	switch os.Getenv("CHAOS_FAULTS") {
	case "rare":
		if wrong && os.Getenv("CHAOS_SEED") == "3" {
			fmt.Println("violation: overlap at 1s")
			t.Fail()
		}
	case "crash":
		t.Fail()
	}
}
`
	tinyClient = `package main

import (
	"os"

	"tiny"
)

func main() { os.Exit(tiny.Majority(3) - 2) }
`
)

// tinyRepository has one bug, whose entry ends with the given fields.
func tinyRepository(t *testing.T, fields string) (*repository, error) {
	files := fstest.MapFS{}
	for file, text := range map[string]string{
		"go.mod": "module tiny\n\ngo 1.26\n", "tiny.go": tinyLibrary, "tiny_test.go": tinyTests, "tiny.lua": "return 1\n",
		"integration/chaos/chaos_test.go": tinyChaos, "integration/chaos/cmd/client/main.go": tinyClient,
		pageFile:      tableMarker,
		catalogueFile: "- {topic: Votes, bugs: [{name: too few, rule: A majority, harm: two holders, " + fields + "}]}",
	} {
		files[file] = &fstest.MapFile{Data: []byte(text)}
	}
	root := t.TempDir()
	require.NoError(t, os.CopyFS(root, files))
	return openRepository(root)
}

const tooFew = "file: tiny.go, edits: [{old: ' + 1', new: ''}], "

func TestAnEntryThatCannotBeUsedIsRefused(t *testing.T) {
	for fields, complaint := range map[string]string{
		"file: tiny.go, edits: [{old: 'n/3', new: n}]":  "no longer applies",
		"file: tiny.go, edits: [{old: int, new: uint}]": "2 times",
		"file: tiny.go": "changes nothing",
		"file: tiny.lua, edits: [{old: '1', new: '('}]": "does not compile",
		tooFew + "tests: [TestGone]":                    "0 tests called TestGone",
		tooFew + "test: [TestMajority]":                 "field test not found",
		tooFew + "chaos: [masters]":                     "not a deployment and a fault",
		"model: [{file: ../tiny.lua, macro: GONE}]":     "no macro GONE",
	} {
		_, err := tinyRepository(t, fields)
		assert.ErrorContains(t, err, complaint, fields)
	}
}

func TestOnlyAFailureThatTheBugCausedIsACatch(t *testing.T) {
	for name, c := range map[string]struct{ fields, check, cells, complaint string }{
		"a test fails":          {tooFew + "tests: [TestMajority]", "tests", "caught | not run | - | -", ""},
		"one of two passes":     {tooFew + "tests: [TestMajority, TestBlind]", "tests", "missed | not run | - | -", "must catch it"},
		"a test fails anyway":   {tooFew + "tests: [TestBroken]", "tests", "error | not run | - | -", "without the bug too"},
		"a test is skipped":     {tooFew + "tests: [TestSkipped]", "tests", "error | not run | - | -", "neither passed nor failed"},
		"a type error":          {"file: tiny.go, edits: [{old: ' + 1', new: ' + m'}], tests: [TestMajority]", "tests", "error | not run | - | -", "does not compile"},
		"the third seed":        {tooFew + "chaos: [masters rare]", "chaos", "- | not run | - | caught (overlap)", ""},
		"chaos sees nothing":    {tooFew + "chaos: [masters calm]", "chaos", "- | not run | - | missed", "must catch it"},
		"chaos fails otherwise": {tooFew + "chaos: [masters crash]", "chaos", "- | not run | - | error", "without a violation"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo, err := tinyRepository(t, c.fields)
			require.NoError(t, err)

			err = repo.run(t.Context(), selection{checks: []string{c.check}}, 1)

			if c.complaint == "" {
				assert.NoError(t, err)
			} else {
				assert.ErrorContains(t, err, c.complaint)
			}
			page, _ := fs.ReadFile(repo.files, pageFile)
			assert.Contains(t, string(page), "| too few | two holders | "+c.cells+" |")
			library, _ := fs.ReadFile(repo.files, "tiny.go")
			assert.Equal(t, tinyLibrary, string(library), "the checkout was changed")
		})
	}
}

func TestABugEscapesOnlyWhenEveryCheckHasMissedIt(t *testing.T) {
	b := &bug{File: "tiny.go", Chaos: []string{"masters calm"}}
	assert.NoError(t, outcomes{"simulation": missed}.judge(b, nil))
	assert.NoError(t, outcomes{"simulation": caught, "chaos": missed}.judge(b, nil))
	assert.ErrorContains(t, outcomes{"simulation": missed, "chaos": missed}.judge(b, nil), "escapes")
}
