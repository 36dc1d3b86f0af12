package node

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/goredlock/go-redlock/internal/reign"
	"github.com/goredlock/go-redlock/internal/transport"
)

func TestAnAnswerNamesTheProcessThatGaveIt(t *testing.T) {
	withNode(t, near, func(t *testing.T, f fixture) {
		before := f.ask(newCall(Query, "k", ""))
		f.runAs(process("restarted"))
		after := f.ask(newCall(Query, "k", ""))

		assert.Equal(t, "a", before.Process.Process)
		assert.Equal(t, "restarted", after.Process.Process)
		assert.Same(t, after.Process, f.node.Shard(0).Process())
	})
}

func TestWhatIsWrongWithANewProcessIsLoggedOnce(t *testing.T) {
	for text, change := range map[string]func(*transport.Info){
		"grants nothing new for another 10s": func(i *transport.Info) { i.HasUptime = true },
		"allow +info":                        func(i *transport.Info) { i.Process, i.Undatable = "", errors.New("allow +info") },
		"node is a replica":                  func(i *transport.Info) { i.Replica = true },
		"can evict keys":                     func(i *transport.Info) { i.Evicts = true },
	} {
		withNode(t, near, func(t *testing.T, f fixture) {
			info := process("b")
			change(info)
			info.Reign = rules.Next(new(reign.Reign), &info.Report, reign.Vouch{}, false)
			for range 3 {
				f.runAs(new(*info)) // as each new connection brings
				f.ask(newCall(Query, "k", ""))
				pass(time.Second)
			}
			assert.Equal(t, 1, f.log.count(text), text)
		})
	}
}

func TestTwoNodesThatAreOneServerAreLogged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		alias := newFake("alias", far)
		alias.runAs(process("a"))
		_, log := openSet(t, newFake("a", near), newFake("b", near), alias)
		pass(far)
		assert.Equal(t, 1, log.count("same server"))
		assert.Equal(t, 1, log.count("node=alias other=a"))
	})
}
