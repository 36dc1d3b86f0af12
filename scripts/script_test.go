package scripts_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/goredlock/go-redlock/scripts"
)

// Git on Windows checks files out with CRLF.
func TestAScriptSeesOnlyWhatItsModulesReturnWhateverItsLineEnds(t *testing.T) {
	const source = `local store = require('store')
local common = require('common')
local sees_a_local = pcall(function() return int(1) end)
return {common.int(ARGV[1] + 1), type(store.put), tostring(sees_a_local)}
`
	for _, end := range []string{"\n", "\r\n"} {
		bubble(t, func(s server) {
			script := scripts.New(strings.ReplaceAll(source, "\n", end))
			assert.Equal(s, []any{"42", "function", "false"}, s.raw(script.With(nil, 41)), "%q", end)
		})
	}
}
