package recipes_test

import (
	"context"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
)

const connections = 32 // of a flood, to each server

// server is an instance that serves HTTP.
type server struct {
	*process
	url    string
	client *http.Client
}

func startServer(t *testing.T, nodes rig.Set, o order) server {
	t.Helper()
	p := start(t, nodes)
	o.Recipe = serve
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: connections}}
	t.Cleanup(client.CloseIdleConnections)
	return server{p, p.do(o).Result, client}
}

// answer has no status if the request got no response.
type answer struct {
	status     int
	retryAfter string
}

func (s server) post(ctx context.Context, w work, body string) answer {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.url+"?"+string(w), strings.NewReader(body))
	if !assert.NoError(s.t, err) {
		return answer{}
	}
	response, err := s.client.Do(request)
	if err != nil {
		return answer{}
	}
	_, _ = io.Copy(io.Discard, response.Body) // so that the connection is used again
	_ = response.Body.Close()
	return answer{response.StatusCode, response.Header.Get("Retry-After")}
}

// occupy returns once a request is blocked in the handler.
func (s server) occupy() <-chan answer {
	s.t.Helper()
	blocked := rig.Go(func() answer { return s.post(s.t.Context(), block, "") })
	require.True(s.t, s.next().Blocked)
	return blocked
}

func TestBusyIs429AndAnOutageEndsTheHandlerAndIs503(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	o := order{TTL: 2 * time.Second, MaxWait: 200 * ms}
	a, b := startServer(t, nodes, o), startServer(t, nodes, o)
	nodes[:1].Kill()
	blocked := a.occupy()
	assert.Equal(t, answer{http.StatusTooManyRequests, "1"}, b.post(t.Context(), "", ""))

	nodes[1:].Kill()
	assert.Equal(t, answer{status: http.StatusServiceUnavailable}, rig.Receive(t, "the handler to end", blocked))
	runs := a.do(order{Recipe: measure}).Runs
	require.Len(t, runs, 1)
	assert.True(t, runs[0].Lost)
	assert.Equal(t, answer{http.StatusServiceUnavailable, "1"}, b.post(t.Context(), "", ""))
	assert.Empty(t, b.do(order{Recipe: measure}).Runs)
}

func TestAClientThatHangsUpLeavesTheLine(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	observer, holder := rig.Open(t, nodes.Addrs()), start(t, nodes)
	s := startServer(t, nodes, order{TTL: longTTL, MaxWait: time.Hour, MaxWaiters: 1})
	holder.do(order{Recipe: spaced, Work: block, TTL: longTTL})
	for _, body := range []string{"", "a body that the handler has yet to read"} {
		ctx, hangUp := context.WithCancel(t.Context())
		waiting := rig.Go(func() answer { return s.post(ctx, "", body) })
		awaitLine(t, observer, 1)
		assert.Equal(t, answer{http.StatusTooManyRequests, "1"}, s.post(t.Context(), "", ""), "the line is full")
		hangUp()
		assert.Zero(t, <-waiting)
		awaitLine(t, observer, 0)
	}
	holder.unblock()
	assert.Equal(t, http.StatusOK, s.post(t.Context(), "", "").status)
	assert.Len(t, s.do(order{Recipe: measure}).Runs, 1)
}

func TestAHandlersPanicReleases(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	a, b := startServer(t, nodes, order{TTL: longTTL}), startServer(t, nodes, order{TTL: longTTL})
	assert.Zero(t, a.post(t.Context(), explode, ""))
	assert.Len(t, a.do(order{Recipe: measure}).Runs, 1)
	assert.Equal(t, http.StatusOK, b.post(t.Context(), "", "").status)
}

// Not parallel: it would take the processor from tests that have to renew a lock.
func TestAFloodKeepsMemoryBoundedAndThePace(t *testing.T) {
	nodes := rig.Start(t, 3)
	o := order{TTL: longTTL, MinHold: 50 * ms, MaxWaiters: 8}
	servers := []server{startServer(t, nodes, o), startServer(t, nodes, o)}
	var before []report
	var sent, served, refused atomic.Int32
	var flood sync.WaitGroup
	for _, s := range servers {
		before = append(before, s.do(order{Recipe: measure}))
	}
	for i := range len(servers) * connections {
		flood.Go(func() {
			for sent.Add(1) <= 10_000 {
				switch servers[i%len(servers)].post(t.Context(), "", "") {
				case answer{status: http.StatusOK}:
					served.Add(1)
				case answer{http.StatusTooManyRequests, "1"}:
					refused.Add(1)
				}
			}
		})
	}
	flood.Wait()
	assert.EqualValues(t, 10_000, served.Load()+refused.Load())

	var runs []run
	for i, s := range servers {
		after := s.do(order{Recipe: measure})
		assert.NotEmpty(t, after.Runs, "each server had turns")
		runs = append(runs, after.Runs...)
		// Room for the open connections, but not for 1 KiB kept of each request.
		assert.Less(t, after.Memory, before[i].Memory+4<<20)
		assert.Less(t, after.Goroutines, before[i].Goroutines+4*connections)
	}
	assert.Len(t, runs, int(served.Load()))
	assertPaced(t, runs, o.MinHold)
}
