package transport

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// joiner is a recipe's call with one key and one argument.
type joiner struct{ script, key, argument string }

func (j joiner) Command(bool) []any { return []any{"evalsha", j.script, 1, j.key, j.argument} }
func (joiner) Joins() bool          { return true }

func TestOnlyCallsOfOneScriptAreMerged(t *testing.T) {
	var m merger
	var batch []Command
	for i, call := range []joiner{{"first", "a", "1"}, {"second", "b", "2"}, {"first", "c", "3"}} {
		batch = append(batch, Command{Call: call, Key: call.key, Args: call.Command(false)})
		m.seen = keySet{} // two of the keys may share a bit
		assert.Equal(t, call.script == "first", m.add(batch, i), call.key)
	}
	assert.Equal(t, []any{"evalsha", "first", 2, "a", "c", "1", "3"}, m.join(batch, m.serves[recipeCalls]))
}
