package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestControlCharactersNeverReachATerminal(t *testing.T) {
	const controls = "\x1b\r\t\x7f\u009b\u202e\U000e0001"
	name := "a" + controls + "\n"
	holds := []holdReport{{Label: name}}
	lock := lockReport{Name: name, Holds: holds, Waiters: []waiterReport{{Label: name}}}
	status := statusReport{lock, name, []nodeStatusReport{{Node: "a", Holds: holds}, {Node: "b", Error: name}}}
	health := healthReport{Nodes: []nodeHealthReport{{Error: name}, {Reachable: true, Version: name}}}

	var out strings.Builder
	say(&out, "%s", name)
	for _, r := range []report{status, health, listReport{[]lockReport{lock}}, releaseReport{name, holds[0]}} {
		require.NoError(t, show(&out, r, false))
		require.NoError(t, show(&out, r, true))
	}
	assert.False(t, strings.ContainsAny(out.String(), controls), "%q", out.String())

	out.Reset()
	require.NoError(t, show(&out, status, true))
	var decoded lockReport
	require.NoError(t, json.Unmarshal([]byte(out.String()), &decoded))
	assert.Equal(t, lock, decoded)
}

func TestOnlyTextThatNeedsItIsQuoted(t *testing.T) {
	assert.Equal(t, "nightly: café 日本", printable("nightly: café 日本"))
	assert.Equal(t, `"a\xff"`, printable("a\xff"))
	assert.Equal(t, `"a "`, printable("a "))
}

func TestQuoteArgHidesWhatMayHoldAPassword(t *testing.T) {
	for _, typed := range []string{"me:hunter2@host", "redis://hunter2", "host:1?password=hunter2", "Sentinel_Password=hunter2"} {
		assert.NotContains(t, quoteArg(typed), "hunter")
	}
	assert.Equal(t, `"password"`, quoteArg("password"))
}
