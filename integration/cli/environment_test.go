//go:build unix

package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/goredlock/go-redlock/integration/internal/rig"
)

// fromFiles has what a file puts before and after a value.
var fromFiles = [][2]string{{"", "\n"}, {"", "\r"}, {"", "\r\n"}, {"\ufeff", ""}, {"", " "}, {"\t", ""}, {"", "\u00a0"}, {"\u200b", ""}}

// with is start with more variables.
func (h *host) with(variables []string, args ...string) *process {
	cmd := h.command(binary, args...)
	cmd.Env = append(cmd.Env, variables...)
	return h.launch(cmd)
}

func TestAKeyThatOnlyLooksLikeTheHoldersIsRefused(t *testing.T) {
	h, _ := setUp(t)
	h.hold("--prefix app: a")
	h.with([]string{"REDLOCK_PREFIX=app:"}, "run", "-n", "a", "--", "true").exits(1)
	for _, around := range append(fromFiles, [2]string{`"`, `"`}) {
		p := h.with([]string{"REDLOCK_PREFIX=" + around[0] + "app:" + around[1]}, "run", "-n", "a", "--", "true")
		assert.Contains(t, p.exits(64).errs(), "REDLOCK_PREFIX cannot be")
	}
	for _, around := range fromFiles {
		assert.Contains(t, h.start("run -n --prefix", around[0]+"app:"+around[1], "a", "--", "true").exits(64).errs(), "--prefix cannot be")
		assert.Contains(t, h.start("run -n --prefix app:", around[0]+"a"+around[1], "--", "true").exits(64).errs(), "the name cannot be")
	}
	for _, command := range []string{"status", "list", "jobs", "release --force"} {
		assert.Contains(t, h.start(command+" --prefix app:", "a\r").exits(64).errs(), `"a\r"`)
	}

	h.start("run -n", "café au lait", "--", "true").exits(0)
	h.start("list", "café ").exits(0)
	h.with([]string{"REDLOCK_PREFIX=app:\n"}, "run", "-n", "--prefix", "app:", "a", "--", "true").exits(1)
}

func TestOtherVariablesFromFilesMeanWhatTheCleanOnesDo(t *testing.T) {
	t.Parallel()
	g := rig.StartSentinelGroup(t, rig.SentinelOptions{Members: 1, Sentinels: 1, TLS: true})
	h := newHost(t)
	for _, around := range fromFiles {
		set := func(variable, value string) string { return variable + "=" + around[0] + value + around[1] }
		h.with([]string{
			set("REDLOCK_NODES", "redis://"+g.SentinelAddrs()[0]+"?master_name="+rig.MasterName),
			set("REDLOCK_TLS_CA", g.CAFile), set("REDLOCK_TLS_CERT", ""), set("REDLOCK_REPLICA_ACKS", "0"),
		}, "run", "-w", "20", "a", "--", "true").exits(0)
	}
}
