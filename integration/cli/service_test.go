//go:build unix

package cli

import (
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/goredlock/go-redlock/integration/internal/rig"
)

func TestACommandSurvivesAStallOfFiveSeconds(t *testing.T) {
	h, nodes := setUp(t)
	p := h.hold("a")
	time.Sleep(3 * time.Second) // just before the watchdog's first renewal
	nodes.Freeze()
	time.Sleep(5 * time.Second)
	nodes.Thaw()
	time.Sleep(time.Second)
	assert.Equal(t, "held", h.status("a").State)
	p.signal(syscall.SIGTERM).exits(143)
}

func TestTheLockIsKeptWhileACommandDrains(t *testing.T) {
	h, _ := setUp(t)
	// The outer shell dies at once, as a wrapper does, and the inner one takes longer than the TTL.
	script := `sh -c 'trap "sleep 4; echo drained; exit" TERM; echo started; while :; do sleep 0.1; done' & wait`
	for name, flags := range map[string]string{"a": "", "b": "--grace 30s"} {
		p := h.script("--ttl 3s "+flags+" "+name, script)
		h.await(p.stdout, "started")
		defer func() {
			assert.Equal(t, "started\ndrained\n", p.exits(143).out())
			assert.Equal(t, syscall.SIGTERM, p.ProcessState.Sys().(syscall.WaitStatus).Signal(), "it ends as its command did")
			assert.Equal(t, "free", h.status(name).State)
		}()
		p.signal(syscall.SIGTERM)
	}
}

func TestStatusAndListShowWhatIsStuck(t *testing.T) {
	h, _ := setUp(t)
	h.hold("--prefix app: --label ann old")
	h.script("--prefix app: --label bob old", "true")
	rig.Eventually(t, "bob to wait", func() bool { return h.status("app:old").Waiting == 1 })
	h.hold("--prefix app: --permits 3 some")
	assert.Regexp(t, `(?s)^old: held, 1 waiting\nkey: app:old\n.*exclusive +\S+s +\S+s +ann\n.*\n1 +\S+s +1 +bob\n`, h.start("status --prefix app: old").exits(0).out())
	assert.Contains(t, h.start("status --prefix app: some").exits(0).out(), "held, 1 of 3 permits")
	assert.Contains(t, h.start("status old").exits(0).out(), "key: old (if the lock's users have a key prefix")
	assert.Regexp(t, `^NAME.*\napp:old .*\n$`, h.start("list --waiting").exits(0).out())
	assert.Regexp(t, `^NAME.*\napp:old .*\napp:some .*\n$`, h.start("list --older-than 1ms").exits(0).out())
	assert.NotContains(t, h.start("list --older-than 1h").exits(0).out(), "app:")
}
