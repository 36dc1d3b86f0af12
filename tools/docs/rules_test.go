package docs

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const mutants = "spec/library-mutants.sh"

// mutantCall matches a mutant's fault, and captures the tests that must catch it.
var mutantCall = regexp.MustCompile(`(?m)^mutant (?:'[^']*'|"[^"]*") ('[^']*'|\w+) `)

func TestEveryRuleHasAMutantThatItsTestMustCatch(t *testing.T) {
	catches := make(map[string]bool)
	for _, call := range mutantCall.FindAllStringSubmatch(read(t, mutants), -1) {
		for test := range strings.FieldsSeq(strings.Trim(call[1], "'")) {
			catches[test] = true
		}
	}
	for _, row := range rows(t, section(t, protocol, "The rules")) {
		require.Len(t, row, 3, "a row has a rule, a place and a test")
		rule, places, tests := row[0], spans(row[1]), spans(row[2])
		assert.Len(t, places, 1, "%q must be decided in one place", rule)
		assert.NotEmpty(t, tests, "%q has no test", rule)
		for _, test := range tests {
			assert.True(t, catches[test], "no mutant in %s names %s, the test of %q", mutants, test, rule)
		}
	}
}
