package round_test

import (
	"errors"
	"log/slog"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/goredlock/go-redlock/internal/errs"
	"github.com/goredlock/go-redlock/internal/memnode"
	"github.com/goredlock/go-redlock/internal/node"
	"github.com/goredlock/go-redlock/internal/reign"
	"github.com/goredlock/go-redlock/internal/round"
	"github.com/goredlock/go-redlock/internal/transport"
	"github.com/goredlock/go-redlock/quorum"
	"github.com/goredlock/go-redlock/scripts"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const timeout = 500 * time.Millisecond

// fixture is three in-process nodes in virtual time.
type fixture struct {
	*testing.T
	nodes []*memnode.Node
	set   *node.Set
}

func bubble(t *testing.T, test func(fixture)) {
	synctest.Test(t, func(t *testing.T) {
		f := fixture{T: t}
		var links []redis.UniversalClient
		for range 3 {
			n := memnode.New()
			defer n.Close()
			f.nodes, links = append(f.nodes, n), append(links, n.Client())
		}
		config := node.Config{Timeout: timeout, Log: slog.New(slog.DiscardHandler), Now: time.Now}
		rules := reign.Rules{Horizon: 10 * time.Second}
		endpoints, err := transport.Wrap(links, transport.Config{Timeout: timeout, IOTimeout: config.IOTimeout(), Rules: rules})
		require.NoError(t, err)
		f.set = node.NewSet(endpoints, config)
		defer f.set.Close(time.Second)
		synctest.Wait()
		test(f)
	})
}

// acquire starts a round that asks for key, and lets it get as far as it can at once.
func (f fixture) acquire(key string, rules round.Rules) *round.Round {
	r := round.New(f.set, 1)
	p := &r.Parts[0]
	p.Kind, p.Key, p.Trail, p.Deadline = node.Acquire, key, new(node.Trail), r.Sent.Add(time.Minute)
	p.Call = scripts.Acquire{Hold: scripts.Hold{Claim: scripts.Claim{Key: key, Value: "ours"}, TTL: time.Minute}}
	rules.Judge = round.Grant{}
	defer synctest.Wait()
	return r.Start(rules)
}

func (f fixture) thaw() {
	for _, n := range f.nodes {
		n.Thaw()
	}
	synctest.Wait()
}

func TestOnlyAnImpatientRoundGivesUpASplitVote(t *testing.T) {
	bubble(t, func(f fixture) {
		require.NoError(f, f.nodes[0].Miniredis().Set("a", "rival"))
		f.nodes[2].Freeze()
		time.AfterFunc(timeout/2, f.nodes[2].Thaw)
		patient, impatient := f.acquire("a", round.Rules{}), f.acquire("a", round.Rules{Impatient: true})

		assert.Equal(f, quorum.No, impatient.Wait(f.Context(), nil))
		assert.Equal(f, f.set.Patience(), time.Since(impatient.Sent))
		assert.Equal(f, quorum.Yes, patient.Wait(f.Context(), nil))
	})
}

func TestAnImpatientRoundWaitsWhileNobodyRefuses(t *testing.T) {
	bubble(t, func(f fixture) {
		f.nodes[0].Stop()
		f.nodes[2].Freeze()
		time.AfterFunc(timeout/2, f.nodes[2].Thaw)
		assert.Equal(f, quorum.Yes, f.acquire("a", round.Rules{Impatient: true}).Wait(f.Context(), nil))
	})
}

type screener func() error

func (s screener) Screen(int, int, *node.Answer) error { return s() }

func TestThenIsCalledOnceAndScreenSeesEveryAnswer(t *testing.T) {
	bubble(t, func(f fixture) {
		var ends, answers atomic.Int64
		f.nodes[2].Freeze()
		r := f.acquire("a", round.Rules{
			Then:     func(*round.Round) { ends.Add(1) },
			Screener: screener(func() error { answers.Add(1); return nil }),
		})
		require.EqualValues(f, 1, ends.Load())

		f.thaw()
		assert.EqualValues(f, 1, ends.Load())
		assert.EqualValues(f, 3, answers.Load())
		assert.Equal(f, quorum.Pending, r.Parts[0].Ballots[2].Vote, "a round that has ended does not change")
	})
}

func TestAnAnswerThatScreenRejectsIsUnknown(t *testing.T) {
	bubble(t, func(f fixture) {
		doubt := errors.New("in doubt")
		r := f.acquire("a", round.Rules{Screener: screener(func() error { return doubt })})
		assert.Equal(f, quorum.Unknown, r.Wait(f.Context(), nil))
		assert.ErrorContains(f, r.Worst().Explain(errs.ErrNoQuorum), doubt.Error())
	})
}

func TestACallerThatLeavesWithdrawsWhatIsNotYetSent(t *testing.T) {
	bubble(t, func(f fixture) {
		for _, n := range f.nodes {
			n.Freeze()
		}
		sent, queued := f.acquire("sent", round.Rules{}), f.acquire("queued", round.Rules{})
		left := make(chan struct{})
		close(left)
		assert.Equal(f, quorum.Pending, sent.Wait(f.Context(), left))
		assert.Equal(f, quorum.Pending, queued.Wait(f.Context(), left))

		f.thaw()
		for _, n := range f.nodes {
			assert.Equal(f, []string{"sent"}, n.Miniredis().Keys())
		}
		assert.Equal(f, quorum.Pending, sent.Worst().Verdict, "a late majority changes nothing")
	})
}

// A link that seems near gets one lane, on which a request waits for the batch before it.
func TestAPollMeasuresTheRoundTrip(t *testing.T) {
	bubble(t, func(f fixture) {
		time.Sleep(time.Second)
		f.nodes[0].Freeze()
		f.set.Poll()
		time.Sleep(5 * time.Millisecond)
		f.thaw()
		synctest.Wait()
		assert.Equal(f, 5*time.Millisecond, f.set.Nodes[0].Shard(0).RoundTrip())
	})
}
