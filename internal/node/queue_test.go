package node

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/quorum"
	"github.com/goredlock/go-redlock/scripts"
)

// floodSize is the number of script calls that fill ten batches.
const floodSize = 10 * batchCost / scriptCost

func (f fixture) flood(kind Kind, key func(int) string) {
	for i := range floodSize {
		f.send(newCall(kind, key(i), "flood"))
	}
}

func oneName(int) string { return "k" }

func TestARenewalPassesEveryOtherRequest(t *testing.T) {
	for title, flood := range map[string]struct {
		kind Kind
		key  func(int) string
	}{
		"acquires of other names":  {Acquire, strconv.Itoa},
		"acquires of its own name": {Acquire, oneName},
		"queries of its own name":  {Query, oneName},
		"releases of its own name": {Leave, oneName},
		"extends of other names":   {Extend, strconv.Itoa},
		"extends of its own name":  {Extend, oneName},
	} {
		t.Run(title, func(t *testing.T) {
			withNode(t, near, func(t *testing.T, f fixture) {
				f.occupy()
				f.flood(flood.kind, flood.key)
				f.ask(newCall(Renew, "k", "renewal"))
				assert.Zero(t, slices.Index(f.takeLabels(), "renewal"), "requests that went first")
			})
		})
	}
}

func TestOnAFarLinkARenewalDoesNotWaitForABatchAboutItsName(t *testing.T) {
	withNode(t, far, func(t *testing.T, f fixture) {
		f.flood(Query, oneName)
		pass(far / 2)
		renewal := f.send(newCall(Renew, "k", "renewal"))
		pass(far)
		assert.Equal(t, quorum.Yes, renewal.vote(t))
	})
}

func TestABatchIsBoundedByItsCost(t *testing.T) {
	for title, c := range map[string]struct {
		shape func(*call)
		fit   int
	}{
		"plain SETs":      {func(c *call) { c.Args[0] = "set" }, 1024},
		"calls to merge":  {func(c *call) { c.Call = scripts.Release{{}} }, 1024},
		"scripts":         {func(*call) {}, 256},
		"scripts, on one": {func(c *call) { c.Key = "k" }, 256},
		"inspections":     {func(c *call) { c.Call = scripts.Inspect{} }, 32},
		"long keys":       {func(c *call) { c.Key += strings.Repeat("k", 3*costlyKey) }, 64},
	} {
		t.Run(title, func(t *testing.T) {
			withNode(t, near, func(t *testing.T, f fixture) {
				f.occupy()
				for i := range 2*c.fit + 1 {
					request := newCall(Query, strconv.Itoa(i), "")
					c.shape(request)
					f.send(request)
				}
				pass(ms)
				var sizes []int
				for _, b := range f.takeBatches() {
					sizes = append(sizes, len(b.labels))
				}
				assert.Equal(t, []int{c.fit, c.fit, 1}, sizes)
			})
		})
	}
}

func TestARequestThatCostsMoreThanABatchIsStillSent(t *testing.T) {
	withNode(t, near, func(t *testing.T, f fixture) {
		assert.Equal(t, quorum.Yes, f.ask(newCall(Acquire, strings.Repeat("k", batchCost*costlyKey), "")).Vote)
	})
}

func TestAFloodOfRenewalsStarvesNoLowerPriority(t *testing.T) {
	withNode(t, near, func(t *testing.T, f fixture) {
		f.occupy()
		f.flood(Renew, strconv.Itoa)
		f.send(newCall(Extend, "k", "extend"))
		f.ask(newCall(Acquire, "k", "acquire"))
		assert.Subset(t, f.takeBatches()[0].labels, []string{"extend", "acquire"})
	})
}

func TestABusyNameHoldsUpAnotherForOneBatchOnly(t *testing.T) {
	withNode(t, near, func(t *testing.T, f fixture) {
		f.occupy()
		f.flood(Acquire, oneName)
		f.ask(newCall(Acquire, "quiet", "quiet"))
		assert.Equal(t, batchCost/scriptCost, slices.Index(f.takeLabels(), "quiet"))
	})
}

func TestAFullQueueRefusesOnlyAcquires(t *testing.T) {
	withNode(t, near, func(t *testing.T, f fixture) {
		f.occupy()
		filler := newCall(Acquire, "k", "filler")
		filler.Listener = deaf{}
		filler.Withdraw()
		for range maxQueuedAcquires {
			f.send(filler)
		}

		require.Equal(t, []Answer{*queueFull}, f.send(newCall(Acquire, "k", "")).heard())
		var others []*call
		for _, kind := range []Kind{Query, Renew, Extend, Heal, Leave} {
			others = append(others, f.send(newCall(kind, "k", fmt.Sprint("kind ", kind))))
		}
		pass(ms)
		for _, c := range others {
			assert.Equal(t, quorum.Yes, c.vote(t))
		}
		assert.Equal(t, quorum.Yes, f.ask(newCall(Acquire, "k", "")).Vote, "once there is room")
	})
}

type deaf struct{}

func (deaf) Hear(int, *Answer) {}
