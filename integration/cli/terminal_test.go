//go:build unix

package cli

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
)

// terminal runs a script on a new terminal, whose output goes to the file "screen".
func (h *host) terminal(script string) (press func(keys string)) {
	screen, err := os.Create(filepath.Join(h.dir, "screen"))
	require.NoError(h.t, err)
	cmd := h.command("sh", "-c", script)
	tty, err := pty.Start(cmd)
	require.NoError(h.t, err)
	copied := rig.Go(func() error { _, err := io.Copy(screen, tty); return err })
	h.t.Cleanup(func() {
		_ = cmd.Wait()
		_ = tty.Close()
		_ = rig.Receive(h.t, "the terminal to close", copied)
		_ = screen.Close()
		h.t.Log(h.read("screen"))
	})
	return func(keys string) {
		_, err := tty.WriteString(keys)
		require.NoError(h.t, err)
	}
}

func TestTheCommandHasTheTerminalAndGivesItBack(t *testing.T) {
	for name, redirection := range map[string]string{"from the start": "", "once it reads": ">/dev/null"} {
		t.Run(name, func(t *testing.T) {
			h, _ := setUp(t)
			press := h.terminal(`redlock run a -- sh -c 'while read x; do echo "got $x" >&2; done' ` + redirection +
				`; echo "code $?"; read y; echo "then $y"`)
			press("one\n")
			h.await("screen", "got one")
			press("\x1a") // Ctrl-Z
			h.await("screen", "not suspending")
			press("two\n")
			h.await("screen", "got two")
			press("\x03") // Ctrl-C
			h.await("screen", "code 130")
			press("three\n")
			h.await("screen", "then three")
		})
	}
}

func TestCtrlCReachesACommandThatNeverReads(t *testing.T) {
	h, _ := setUp(t)
	press := h.terminal(`trap : INT; redlock run a -- sh -c 'echo in; exec sleep 60' >log; echo "code $?"`)
	h.await("log", "in")
	press("\x03")
	h.await("screen", "code 130")
}

func TestATerminalIsToldWhatWeWaitFor(t *testing.T) {
	h, _ := setUp(t)
	h.hold("--label \x1b[2Jfirst a")
	press := h.terminal(`trap : INT; redlock run a -- true; echo "code $?"`)
	h.await("screen", `waiting for "a", held by "\x1b[2Jfirst"`)
	press("\x03")
	h.await("screen", "code 130")
}
