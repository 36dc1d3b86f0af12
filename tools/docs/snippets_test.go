package docs

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// snippet is a block of Go on a page.
type snippet struct {
	page string
	line int // of the first line of code
	code string
}

// snippets returns the Go blocks of a page, also those that are indented in a list.
func snippets(page, markdown string) (found []snippet) {
	inside := false
	for i, line := range strings.Split(markdown, "\n") {
		switch info, isFence := strings.CutPrefix(strings.TrimSpace(line), "```"); {
		case isFence && info == "go":
			inside = true
			found = append(found, snippet{page: page, line: i + 2})
		case isFence:
			inside = false
		case inside:
			found[len(found)-1].code += line + "\n"
		}
	}
	return found
}

func TestEverySnippetCompiles(t *testing.T) {
	t.Parallel()
	c, checked := newChecker(t, repository), 0
	for _, page := range pages(t, repository) {
		for _, s := range snippets(page, read(t, page)) {
			for _, problem := range c.check(s) {
				t.Error(problem)
			}
			checked++
		}
	}
	assert.Positive(t, checked)
}

func TestABadSnippetIsReportedWithItsPageAndLine(t *testing.T) {
	t.Parallel()
	c := newChecker(t, repository)
	for _, planted := range []struct{ fault, code, want string }{
		{"no such method", "err := client.Close()\nclient.Grab(ctx)", "page.md:5: client.Grab undefined"},
		{"wrong argument", `redlock.WithTTL("5s")`, `page.md:4: cannot use "5s"`},
		{"wrong results", "lock := client.Lock(ctx, name)", "page.md:4: assignment mismatch"},
		{"undeclared name", "return noSuchWork(ctx)", "page.md:4: undefined: noSuchWork"},
		{"declared twice", "n := 1\nn := 2", "page.md:5: no new variables"},
		{"syntax", "n := 1\nclient.Do(ctx, ...)", "page.md:5: expected operand"},
		{"wrong import", `import "example.com/redlock/v2"`, "page.md:4: could not import"},
		{"after an import", "import \"time\"\n\ntime.Nap()", "page.md:6: undefined: time.Nap"},
		{"in a function", "func f() int {\n\treturn name\n}", "page.md:5: cannot use name"},
		{"in a program", "package main\n\nfunc main() { time.Now() }", "page.md:6: undefined: time"},
	} {
		t.Run(planted.fault, func(t *testing.T) {
			found := snippets("page.md", "# Title\n\n  ```go\n"+planted.code+"\n  ```\nProse.\n```sh\nls\n```\n")
			require.Len(t, found, 1)
			problems := c.check(found[0])
			require.Len(t, problems, 1)
			assert.ErrorContains(t, problems[0], planted.want)
		})
	}
}
