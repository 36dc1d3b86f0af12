package transport

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/internal/cluster"
	"github.com/goredlock/go-redlock/scripts"
)

func TestOnlyAnUnmatchedBraceSplitsALocksKeys(t *testing.T) {
	for key, splits := range map[string]bool{"a": false, "a{b}": false, "a{b}}": false, "a}b": true, "a{b": true, "a{}b": true} {
		assert.Equal(t, splits, splitsSlots(key), key)
	}
}

func TestEveryNameThatSplitsItsKeysIsKnownTo(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		raw := make([]byte, 1+r.IntN(6))
		for i := range raw {
			raw[i] = "ab{}"[r.IntN(4)]
		}
		key := string(raw)
		require.Equal(t, cluster.Slot(key) != cluster.Slot(scripts.Channel(key, "client")), splitsSlots(key), key)
	}
}

// anyScript is a type that many scripts share.
type anyScript string

func (s anyScript) Command(source bool) []any {
	if source {
		return []any{"eval", "source of " + string(s), 0}
	}
	return []any{"evalsha", string(s), 0}
}

func TestARetryHasEachScriptsSourceOnce(t *testing.T) {
	batch := []Command{{Call: anyScript("a")}, {Call: anyScript("b")}, {Call: anyScript("a")}, {Call: anyScript("b")}}
	missing := Result{Err: serverError("NOSCRIPT")}
	results := []Result{{Err: serverError("NOPERM")}, {}, missing, {}}
	for form, want := range map[form]string{
		compact:            "evalsha evalsha evalsha evalsha",
		withSources:        "eval eval evalsha evalsha",
		withMissingSources: "evalsha evalsha eval evalsha",
	} {
		var names []string
		for _, m := range new(encoder).encode(t.Context(), batch, results, form, true) {
			names = append(names, m.cmd.Name())
		}
		assert.Equal(t, want, strings.Join(names, " "))
	}
}
