//go:build unix

package released

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

// shortTTL is for a holder that is to die. It leaves a busy machine time to renew.
const shortTTL = 2 * time.Second

// A pair is the versions of a test's two sides, a and b.
type pair struct{ a, b version }

var releasedAndToday = []pair{{released, today}, {today, released}}

func eachPair(t *testing.T, pairs []pair, test func(t *testing.T, a, b version)) {
	t.Parallel()
	for _, p := range pairs {
		t.Run(fmt.Sprintf("a=%s,b=%s", p.a, p.b), func(t *testing.T) {
			t.Parallel()
			test(t, p.a, p.b)
		})
	}
}

// bothWays runs a test on three nodes, with the release as a and today's code as b, the other
// way round, and with any further pairs.
func bothWays(t *testing.T, test twoSided, further ...pair) { bothWaysOn(t, 3, test, further) }

// onOneNode is bothWays for a test of what a node stores, in which all nodes would do the same.
// A single node is cheaper, and no majority can cover up its mistake.
func onOneNode(t *testing.T, test twoSided, further ...pair) { bothWaysOn(t, 1, test, further) }

type twoSided func(t *testing.T, nodes rig.Set, a, b *process)

func bothWaysOn(t *testing.T, size int, test twoSided, further []pair) {
	eachPair(t, slices.Concat(releasedAndToday, further), func(t *testing.T, a, b version) {
		nodes := rig.Start(t, size)
		test(t, nodes, start(t, a, nodes.Addrs()), start(t, b, nodes.Addrs()))
	})
}

// sideBySide runs a test for each of some kinds at once. Unlike parallel subtests, these do not wait
// for a turn while their servers and processes stand idle.
func sideBySide(t *testing.T, kinds []kind, test func(t *testing.T, k kind)) {
	var tests sync.WaitGroup
	for _, k := range kinds {
		tests.Go(func() { t.Run(k.title, func(t *testing.T) { test(t, k) }) })
	}
	tests.Wait()
}

// A kind is one way to ask for a name.
type kind struct {
	title  string
	shown  redlock.Kind
	option string
	room   int // how many can hold together
}

var (
	writer  = kind{"exclusive", redlock.KindExclusive, "", 1}
	several = kind{"several", redlock.KindExclusive, "", 1}
	reader  = kind{"shared", redlock.KindShared, "shared", 1 << 30}
	kinds   = []kind{writer, several, reader, permits(1), permits(2)}
)

func permits(n int) kind {
	option := fmt.Sprint("permits=", n)
	return kind{option, redlock.KindPermit, option, n}
}

// command returns the driver's command that asks for name.
func (k kind) command(name string, options ...string) []string {
	if k == several {
		name += "," + name + "-too"
	}
	return append([]string{"lock", name, k.option}, options...)
}

// A hold is a lock that a process has.
type hold struct {
	by       *process
	name, id string
}

// take gets a lock without waiting.
func (p *process) take(t *testing.T, k kind, name string, options ...string) hold {
	t.Helper()
	h := hold{p, name, p.must(t, k.command(name, append(options, "wait=0s")...)...)}
	p.settle(t, name)
	return h
}

func (p *process) await(t *testing.T, k kind, name string, options ...string) hold {
	t.Helper()
	h := hold{p, name, p.must(t, k.command(name, options...)...)}
	p.settle(t, name)
	return h
}

func (p *process) refused(t *testing.T, k kind, name string) {
	t.Helper()
	p.fails(t, "taken", k.command(name, "wait=0s")...)
	p.settle(t, name)
}

// queue returns once p stands in the line as number place. The function waits for its turn.
func (p *process) queue(t *testing.T, k kind, name string, place int) (admitted func() hold) {
	t.Helper()
	turn := p.send(k.command(name)...)
	rig.Eventually(t, "a place in the line", func() bool { return p.inspect(t, name).Waiting == place })
	return func() hold {
		t.Helper()
		r := rig.Receive(t, fmt.Sprintf("the turn of waiter %d, %s", place, p.version), turn)
		require.True(t, r.ok(), r)
		return hold{p, name, r.text}
	}
}

func (p *process) inspect(t *testing.T, name string) (status redlock.Status) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(p.must(t, "inspect", name)), &status))
	return status
}

// settle lets the slowest node catch up with p, as a call returns at a majority and
// Inspect waits for all. On the way it checks that no node has given a slot out twice.
func (p *process) settle(t *testing.T, name string) {
	t.Helper()
	p.must(t, "settle", name)
}

// force releases the hold that has the label.
func (p *process) force(t *testing.T, name, label string) {
	t.Helper()
	holds := p.inspect(t, name).Holds
	i := slices.IndexFunc(holds, func(h redlock.Hold) bool { return h.Label == label })
	require.GreaterOrEqual(t, i, 0, "%s sees no hold of %s in %v", p.version, label, holds)
	p.must(t, "force", name, holds[i].ID)
	p.settle(t, name)
}

// awaitExpiry waits until no node has the hold with the label.
func (p *process) awaitExpiry(t *testing.T, name, label string) {
	t.Helper()
	rig.Eventually(t, "the hold of "+label+" to expire", func() bool {
		for _, node := range p.inspect(t, name).Nodes {
			if i := slices.IndexFunc(node.Holds, func(h redlock.Hold) bool { return h.Label == label }); i >= 0 {
				time.Sleep(min(node.Holds[i].Remaining, shortTTL))
				return false
			}
		}
		return true
	})
}

func (h hold) do(t *testing.T, verb string) string {
	t.Helper()
	result := h.by.must(t, verb, h.id)
	h.by.settle(t, h.name)
	return result
}

func (h hold) renew(t *testing.T) { t.Helper(); h.do(t, "extend") }

func (h hold) token(t *testing.T) int64 { t.Helper(); return number(t, h.do(t, "fence")) }

// until returns the end of the hold's validity.
func (h hold) until(t *testing.T) time.Time {
	t.Helper()
	return time.UnixMicro(number(t, h.by.must(t, "until", h.id)))
}

func (h hold) handTo(t *testing.T, p *process, options ...string) hold {
	t.Helper()
	resumed := hold{p, h.name, p.must(t, append([]string{"resume", h.do(t, "detach")}, options...)...)}
	p.settle(t, h.name)
	return resumed
}

func release(t *testing.T, holds ...hold) {
	t.Helper()
	for _, h := range holds {
		h.do(t, "unlock")
	}
}

func number(t *testing.T, text string) int64 {
	t.Helper()
	n, err := strconv.ParseInt(text, 10, 64)
	require.NoError(t, err)
	return n
}

var (
	sideKey         = regexp.MustCompile(`~redlock$`)
	releasedSideKey = regexp.MustCompile(`:(line|holders)~redlock$`)
)

// awaitTidy waits until the locks' keys are gone. A side key that the release does not
// know may stay, as its clients cannot remove it, but it must have an expiry.
func awaitTidy(t *testing.T, nodes rig.Set) {
	t.Helper()
	for _, node := range nodes {
		rig.Eventually(t, "the keys of "+node.Addr()+" to go", func() bool {
			return !slices.ContainsFunc(node.Keys(), func(key string) bool {
				return !sideKey.MatchString(key) || releasedSideKey.MatchString(key) || node.TTL(key) == -1
			})
		})
	}
}
