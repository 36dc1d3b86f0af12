//go:build unix

package released

import (
	"bufio"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
)

// A process is a running driver: one client of one version.
type process struct {
	version version
	// kill ends it without warning, and waits until it is gone.
	kill func()

	mu      sync.Mutex
	stdin   io.Writer
	replies []chan reply // by the command's ID
}

// A reply has the status "ok" and a result, or the names of errors and a message.
type reply struct{ status, text string }

func (r reply) ok() bool { return r.status == "ok" }

func (r reply) is(name string) bool { return slices.Contains(strings.Split(r.status, ","), name) }

// start returns a process for which every node has a vote.
func start(t *testing.T, v version, addrs []string, flags ...string) *process {
	t.Helper()
	p := launch(t, v, addrs, flags...)
	rig.Eventually(t, "every node to have a vote", func() bool { return p.must(t, "voters") == strconv.Itoa(len(addrs)) })
	return p
}

// launch returns a process at once. It ends with the test.
func launch(t *testing.T, v version, addrs []string, flags ...string) *process {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command(v.driver(), slices.Concat(flags, addrs)...)
	cmd.Stderr = &stderr
	stdin, err := cmd.StdinPipe()
	require.NoError(t, err)
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())

	p := &process{version: v, stdin: stdin}
	read := rig.Go(func() error { return p.readReplies(stdout) })
	p.kill = sync.OnceFunc(func() {
		_ = cmd.Process.Kill()
		assert.NoError(t, <-read)
		_ = cmd.Wait()
		assert.Empty(t, stderr.String(), "%s crashed, or has a data race", v)
	})
	t.Cleanup(p.kill)
	return p
}

func (p *process) readReplies(stdout io.Reader) error {
	lines := bufio.NewScanner(stdout)
	lines.Buffer(nil, 1<<20)
	for lines.Scan() {
		words := strings.SplitN(lines.Text(), " ", 3)
		id, err := strconv.Atoi(words[0])
		if err != nil || len(words) < 3 {
			return fmt.Errorf("not a reply: %q", lines.Text())
		}
		p.mu.Lock()
		p.replies[id] <- reply{words[1], words[2]}
		p.mu.Unlock()
	}
	return lines.Err()
}

// send starts a command, and does not wait for it.
func (p *process) send(words ...string) <-chan reply {
	result := make(chan reply, 1)
	p.mu.Lock()
	id := len(p.replies)
	p.replies = append(p.replies, result)
	p.mu.Unlock()
	if _, err := fmt.Fprintln(p.stdin, id, strings.Join(words, " ")); err != nil {
		result <- reply{"error", err.Error()}
	}
	return result
}

// call runs a command. Any goroutine may use it.
func (p *process) call(words ...string) reply {
	select {
	case r := <-p.send(words...):
		return r
	case <-time.After(rig.Patience):
		return reply{"error", "no reply in " + rig.Patience.String()}
	}
}

// must runs a command that must succeed, and returns its result.
func (p *process) must(t *testing.T, words ...string) string {
	t.Helper()
	r := p.call(words...)
	require.True(t, r.ok(), "%s: %v gave %v", p.version, words, r)
	return r.text
}

// fails runs a command that must fail with the named error.
func (p *process) fails(t *testing.T, name string, words ...string) {
	t.Helper()
	r := p.call(words...)
	require.True(t, r.is(name), "%s: %v gave %v, not the error %q", p.version, words, r, name)
}
