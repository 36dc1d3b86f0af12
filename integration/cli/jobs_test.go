//go:build unix

package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock/job"
)

type jobRun struct{ State, Label, Error string }

func (h *host) runs(name string) []jobRun {
	h.t.Helper()
	return decode[struct{ Jobs []struct{ Runs []jobRun } }](h.start("jobs --json", name).exits(0)).Jobs[0].Runs
}

// daily counts days in a zone where it is about noon, so that none ends during a test.
func daily() string {
	return fmt.Sprintf("--once-per 1d --time-zone Etc/GMT%+d ", time.Now().UTC().Hour()-12)
}

func TestStandBysTakeOverFromAKilledHostAndFromAFailure(t *testing.T) {
	h, _ := setUp(t)
	once := daily() + "--stand-by --ttl 3s "
	first := h.hold(once + "--label first a")
	standBy := func(label, script string, place int) *process {
		p := h.script(once+"--label "+label+" a", script)
		rig.Eventually(t, label+" to stand by", func() bool { return h.status("a").Waiting == place })
		return p
	}
	second, third, spare := standBy("second", "exit 3", 1), standBy("third", "echo ran", 2), standBy("spare", "echo ran", 3)
	h.script(once+"-w 100ms -E 7 a", "echo ran").exits(7)
	assert.Equal(t, []jobRun{{"running", "first", ""}}, h.runs("a"))

	first.signal(syscall.SIGKILL)
	second.exits(3)
	assert.Equal(t, "ran\n", third.exits(0).out())
	assert.Empty(t, spare.exits(0).out())
	runs := h.runs("a")
	require.Len(t, runs, 3)
	assert.Equal(t, []jobRun{{"succeeded", "third", ""}, {"failed", "second", "exit code 3"}}, runs[:2])
	assert.Equal(t, jobRun{"died", "first", runs[2].Error}, runs[2])
}

func TestMaxAttemptsAndTheAlert(t *testing.T) {
	h, nodes := setUp(t)
	once := daily() + "--stand-by "
	assert.Contains(t, h.start("jobs --succeeded-within 1h a").exits(1).errs(), `"a" has no success on record`)
	h.script(once+"a", "exit 3").exits(3)
	assert.Contains(t, h.script(once+"--max-attempts 1 -v -E 7 a", "true").exits(7).errs(), "used up its attempts")
	h.start("jobs --succeeded-within 1h a").exits(1)

	h.script(once+"--max-attempts 2 a", "true").exits(0)
	p := h.start("jobs --last 1 --succeeded-within 1h a").exits(0)
	assert.Regexp(t, `^JOB +TICK +STATE +WHO +STARTED +TOOK +ERROR\na +\S+:00:00Z +succeeded +\S+:\d+ +\S+Z +\S+s +-\n$`, p.out())
	assert.Contains(t, h.start("jobs --succeeded-within 1ms a").exits(1).errs(), `"a" last succeeded`)

	// Of a tick without its run, only the tick's time is known.
	tick := time.Now().Add(-2 * time.Hour).UnixMilli()
	nodes.Do("zadd", "b{b}:ticks~redlock", tick, tick)
	h.start("jobs --succeeded-within 3h a b").exits(0)
	p = h.start("jobs --json --last 0 --succeeded-within 1h a b").exits(1)
	assert.Equal(t, []struct{ Overdue bool }{{false}, {true}}, decode[struct{ Jobs []struct{ Overdue bool } }](p).Jobs)

	nodes[:2].Kill()
	h.start("jobs --succeeded-within 1h a").exits(69)
}

func TestAJobsErrorStaysTextOnATerminal(t *testing.T) {
	h, nodes := setUp(t)
	const text = "a\x1b[2J\u009b31m\r\n\tb\u202e"
	outcome, _ := job.Once(t.Context(), rig.Locker(t, nodes.Addrs()), "a", time.Unix(60, 0),
		func(context.Context) error { return errors.New(text) }, job.WithStandBy(rig.Patience))
	require.Equal(t, job.Ran, outcome)

	table := h.start("jobs a").exits(0).out()
	assert.Contains(t, table, `"a\x1b[2J\u009b31m\r\n\tb\u202e"`)
	assert.Equal(t, 2, strings.Count(table, "\n"))
	assert.Regexp(t, `^[ -~\n]+$`, table+h.start("jobs --json a").exits(0).out())
	assert.Equal(t, text, h.runs("a")[0].Error)
}

func TestACronJobHasItsTickAndCanBeRunAgain(t *testing.T) {
	h, _ := setUp(t)
	due := time.Now().UTC().Add(-2 * time.Hour).Truncate(time.Minute)
	run := func() string {
		spec := fmt.Sprintf("%d %d * * *", due.Minute(), due.Hour())
		return h.start("run a --cron", spec, "--", "sh", "-c", "echo $REDLOCK_TICK").exits(0).out()
	}
	assert.Contains(t, h.start("jobs --missed-for 1h").exits(1).errs(), "no job is on record")
	assert.Equal(t, due.Format(time.RFC3339)+"\n", run())
	assert.Empty(t, run())
	h.start("rerun b").exits(1)
	h.start("rerun --tick 2001-01-01T00:00:00Z a").exits(1)
	assert.Contains(t, h.start("rerun a").exits(0).out(), due.Format(time.RFC3339))
	h.start("jobs --missed-for 1h a").exits(1)
	assert.NotEmpty(t, run())
	assert.Empty(t, run())

	h.script(daily()+"{b}", "true").exits(0)
	assert.Regexp(t, `^JOB.*\na .*succeeded.*\n\{b\} .*\n\nJOB +SCHEDULE +NEXT +MISSED\na .*\* +\S+Z +-\n$`, h.start("jobs --missed-for 1h").exits(0).out())
	assert.Regexp(t, `\nJOB +SCHEDULE +NEXT\n`, h.start("jobs").exits(0).out())
	assert.Contains(t, h.start("jobs --missed-for 1h {b}").exits(1).errs(), "has no schedule on record")
	h.start("run c --cron", "@every 1s", "--", "true").exits(0)
	time.Sleep(1100 * time.Millisecond)
	assert.Regexp(t, `^redlock: "c" has missed its tick of \S+\n$`, h.start("jobs --missed-for 0s").exits(1).errs())
	assert.Contains(t, h.start("jobs --retire c").exits(0).errs(), `"c" is retired`)
	h.start("jobs --missed-for 0s").exits(0)
	assert.Contains(t, h.start("run c --cron", "0 0 30 2 *", "--", "true").exits(64).errs(), "never falls due")
}

func TestAMistakenMinimumHoldCanBeCancelled(t *testing.T) {
	h, _ := setUp(t)
	h.script("--min-hold 24h --label ann a", "true").exits(0)
	h.script("-n a", "true").exits(1)
	assert.Regexp(t, `reserved +\S+ +\S+ +ann\n`, h.start("status a").exits(0).out())
	h.start("release --force a").exits(0)
	h.script("-n --min-hold 1h a", "true").exits(0)
}

func TestAMinimumHoldCountsFromTheCommandsStart(t *testing.T) {
	h, nodes := setUp(t)
	links := nodes.Links()
	links.Delay(0, 200*time.Millisecond)
	h.script("--node-timeout 5s --min-hold 30s --nodes "+strings.Join(links.Addrs(), ",")+" a", "touch started").exits(0)
	started, err := os.Stat(filepath.Join(h.dir, "started"))
	require.NoError(t, err)
	left := nodes[0].TTL("a")
	assert.Greater(t, time.Since(started.ModTime())+left, 30*time.Second)
}
