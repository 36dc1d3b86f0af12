package node

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/goredlock/go-redlock/internal/reign"
	"github.com/goredlock/go-redlock/internal/transport"
	"github.com/goredlock/go-redlock/quorum"
	"github.com/goredlock/go-redlock/scripts"
)

const (
	ms      = time.Millisecond
	timeout = 200 * ms
	// Round trips: the first gets one lane, and the second as many as there can be.
	near = 100 * time.Microsecond
	far  = 10 * ms
)

var (
	rules      = reign.Rules{Horizon: 10 * time.Second}
	errNetwork = errors.New("connection reset")
	granted    = transport.Result{Reply: scripts.Reply{Status: scripts.Granted}}
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// replyError is an error that a server sent.
type replyError string

func (e replyError) Error() string { return string(e) }
func (replyError) RedisError()     {}

// behaviour is how a fake server treats the batches that leave from now on.
type behaviour struct {
	roundTrip time.Duration
	info      *transport.Info
	// err fails the whole batch.
	err error
	// reply gives each command's result. Without it, all are granted.
	reply func(transport.Command) transport.Result
	// script, if set, may change the rest for one batch. It runs under the server's mutex.
	script func(*behaviour, []transport.Command)
}

// fakeServer is an endpoint that records what it is sent.
type fakeServer struct {
	transport.Endpoint // nil: a node neither scans nor subscribes
	name               string

	mu sync.Mutex
	behaviour
	batches []sentBatch
	conns   int
	closed  bool
}

type sentBatch struct {
	at     time.Time
	labels []string
}

func process(id string) *transport.Info {
	info := new(transport.Info)
	info.Process, info.Seen = id, time.Now()
	return info
}

func newFake(name string, roundTrip time.Duration) *fakeServer {
	info := process(name)
	return &fakeServer{name: name, behaviour: behaviour{roundTrip: roundTrip, info: info}}
}

func (f *fakeServer) with(do func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	do()
}

func (f *fakeServer) failWith(err error)         { f.with(func() { f.err = err }) }
func (f *fakeServer) answerIn(d time.Duration)   { f.with(func() { f.roundTrip = d }) }
func (f *fakeServer) runAs(info *transport.Info) { f.with(func() { f.info = info }) }

func (f *fakeServer) replyWith(r transport.Result) {
	f.with(func() { f.reply = func(transport.Command) transport.Result { return r } })
}

// takeBatches returns the batches since the last call, probes included.
func (f *fakeServer) takeBatches() (batches []sentBatch) {
	f.with(func() { batches, f.batches = f.batches, nil })
	return batches
}

// takeLabels returns the labels of the requests since the last call, in order.
func (f *fakeServer) takeLabels() (labels []string) {
	for _, b := range f.takeBatches() {
		labels = append(labels, b.labels...)
	}
	return labels
}

func (f *fakeServer) openConns() (n int) {
	f.with(func() { n = f.conns })
	return n
}

func (f *fakeServer) Name() string { return f.name }

func (f *fakeServer) Close() error {
	f.with(func() { f.closed = true })
	return nil
}

func (*fakeServer) Route(string) int  { return 0 }
func (*fakeServer) Shards() []int     { return []int{0} }
func (*fakeServer) ReportFailure(int) {}

func (f *fakeServer) Connect(int, transport.Gate) transport.Conn {
	f.with(func() { f.conns++ })
	return fakeConn{f}
}

type fakeConn struct{ server *fakeServer }

func (c fakeConn) Close() { c.server.with(func() { c.server.conns-- }) }

func (c fakeConn) Exchange(ctx context.Context, batch []transport.Command, results []transport.Result) (*transport.Info, error) {
	f, sent := c.server, sentBatch{at: time.Now()}
	for _, command := range batch {
		sent.labels = append(sent.labels, labelOf(command))
	}
	var b behaviour
	f.with(func() {
		f.batches, b = append(f.batches, sent), f.behaviour
		if b.script != nil {
			b.script(&b, batch)
		}
	})
	select {
	case <-time.After(b.roundTrip):
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if b.err != nil {
		return nil, b.err
	}
	if b.info.Replica {
		return b.info, transport.ErrReplica
	}
	for i, command := range batch {
		results[i] = granted
		if b.reply != nil {
			results[i] = b.reply(command)
		}
		results[i].From = b.info
	}
	return b.info, nil
}

// logBook collects a set's log.
type logBook struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *logBook) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *logBook) count(text string) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return strings.Count(l.text.String(), text)
}

// openSet returns a set that has yet to hear from its servers. It must be called in a bubble.
func openSet(t *testing.T, servers ...*fakeServer) (*Set, *logBook) {
	endpoints, log := make([]transport.Endpoint, len(servers)), new(logBook)
	for i, f := range servers {
		endpoints[i] = f
	}
	set := NewSet(endpoints, Config{Timeout: timeout, Now: time.Now, Need: rules.Need(rules.Horizon), Log: slog.New(slog.NewTextHandler(log, nil))})
	t.Cleanup(func() { set.Close(time.Second) })
	return set, log
}

// fixture is one node that is up, and the server behind it.
type fixture struct {
	*fakeServer
	node *Node
	log  *logBook
}

// withNode runs a test in virtual time.
func withNode(t *testing.T, roundTrip time.Duration, test func(*testing.T, fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		f := newFake("a", roundTrip)
		set, log := openSet(t, f)
		pass(roundTrip)
		server := set.Nodes[0].Shard(0)
		server.mu.Lock()
		server.link.samples = samplesForLanes // as if it had long been in use
		server.mu.Unlock()
		f.takeBatches()
		test(t, fixture{f, set.Nodes[0], log})
	})
}

// pass lets time pass, and then lets all that is due happen.
func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (f fixture) health() health {
	s := f.node.Shard(0)
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.health
}

// send queues a request.
func (f fixture) send(c *call) *call {
	f.node.Send(&c.Request)
	return c
}

// ask sends a request and waits for its answer.
func (f fixture) ask(c *call) Answer {
	<-f.send(c).answered
	synctest.Wait()
	return c.heard()[0]
}

// occupy puts a batch in flight, so that on a near link what is sent next has to queue.
func (f fixture) occupy() {
	f.send(newCall(Query, "other", "occupier"))
	synctest.Wait()
	f.takeBatches()
}

// takeDown makes the server fail, and the node find that out.
func (f fixture) takeDown(err error) {
	f.failWith(err)
	f.ask(newCall(Query, "other", "failure"))
	f.takeBatches()
}

// hold stores a value under a key, and returns its trail.
func (f fixture) hold(key string) *Trail {
	acquire := newCall(Acquire, key, "acquire")
	f.ask(acquire)
	f.takeBatches()
	return acquire.Trail
}

// call is a request that keeps its answers. The server knows it by its label.
type call struct {
	Request
	answered chan struct{}
	then     func()

	mu      sync.Mutex
	answers []Answer
}

// newCall returns a request that costs as much as a script, and has a trail of its own.
func newCall(kind Kind, key, label string) *call {
	c := &call{answered: make(chan struct{})}
	c.Kind, c.Key, c.Listener, c.Trail = kind, key, c, new(Trail)
	c.Call, c.Args, c.Deadline = scripts.Sight{Key: key}, []any{"evalsha", label}, time.Now().Add(time.Minute)
	return c
}

func labelOf(c transport.Command) string { return c.Args[1].(string) }

func (c *call) on(trail *Trail) *call {
	c.Trail = trail
	return c
}

func (c *call) Hear(_ int, answer *Answer) {
	c.mu.Lock()
	c.answers = append(c.answers, *answer)
	if len(c.answers) == 1 {
		close(c.answered)
	}
	c.mu.Unlock()
	if c.then != nil {
		c.then()
	}
}

func (c *call) heard() []Answer {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.answers)
}

// vote requires that there has been exactly one answer.
func (c *call) vote(t *testing.T) quorum.Vote {
	t.Helper()
	require.Len(t, c.heard(), 1, "answers to %v", c.Args[1])
	return c.heard()[0].Vote
}
