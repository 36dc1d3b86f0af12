package httplock_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/redis/go-redis/v9/logging"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/httplock"
	"github.com/goredlock/go-redlock/redlock/redlocktest"
)

func TestMain(m *testing.M) {
	logging.Disable()
	goleak.VerifyTestMain(m)
}

// bubble runs a test in virtual time, with three nodes.
func bubble(t *testing.T, test func(t *testing.T, nodes *redlocktest.Nodes)) {
	synctest.Test(t, func(t *testing.T) { test(t, redlocktest.New(t, 3)) })
}

func byHeader(r *http.Request) string { return r.Header.Get("Key") }

func noContent(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) }

func locked(t *testing.T, c *redlock.Client, next http.HandlerFunc, opts ...redlock.LockOption) http.Handler {
	t.Helper()
	middleware, err := httplock.New(c, byHeader, opts...)
	require.NoError(t, err)
	return middleware(next)
}

func post(h http.Handler, key, body string) *httptest.ResponseRecorder {
	w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body))
	r.Header.Set("Key", key)
	h.ServeHTTP(w, r)
	return w
}

func assertRefused(t *testing.T, w *httptest.ResponseRecorder, status int, retryAfter string) {
	t.Helper()
	assert.Equal(t, status, w.Code)
	assert.Equal(t, retryAfter, w.Header().Get("Retry-After"))
	assert.Equal(t, http.StatusText(status)+"\n", w.Body.String(), "neither the key nor a node is named")
}

func TestTheWaitIsBounded(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		_, err := nodes.Client(t).TryLock(t.Context(), "a")
		require.NoError(t, err)
		patient := nodes.Client(t, redlock.WithDefaults(redlock.WithMaxWait(8*time.Second)))
		for want, h := range map[time.Duration]http.Handler{
			5 * time.Second: locked(t, nodes.Client(t), noContent),
			8 * time.Second: locked(t, patient, noContent),
			0:               locked(t, patient, noContent, redlock.WithMaxWait(0)),
		} {
			began := time.Now()
			assertRefused(t, post(h, "a", ""), http.StatusTooManyRequests, "1")
			assert.InDelta(t, want, time.Since(began), float64(100*time.Millisecond))
			assert.Equal(t, http.StatusNoContent, post(h, "b", "").Code)
		}
	})
}

func TestWithoutMaxWaitLiftsTheBound(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		_, err := nodes.Client(t).TryLock(t.Context(), "a", redlock.WithoutRenewal()) // for 10 s
		require.NoError(t, err)
		h := locked(t, nodes.Client(t), noContent, redlock.WithoutMaxWait())
		assert.Equal(t, http.StatusNoContent, post(h, "a", "").Code)
	})
}

func TestRetryAfterCoversTheMinimumHold(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		h := locked(t, nodes.Client(t), noContent, redlock.WithMinHold(2500*time.Millisecond), redlock.WithMaxWait(0))
		assert.Equal(t, http.StatusNoContent, post(h, "a", "").Code)
		assertRefused(t, post(h, "a", ""), http.StatusTooManyRequests, "3")
		time.Sleep(3 * time.Second)
		assert.Equal(t, http.StatusNoContent, post(h, "a", "").Code)
	})
}

func TestAClosedClientAndAnOutageAreUnavailable(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		_, err := nodes.Client(t).TryLock(t.Context(), "a")
		require.NoError(t, err)
		closing := nodes.Client(t)
		time.AfterFunc(time.Second, func() { assert.NoError(t, closing.Close()) })
		for range 2 { // while waiting, and afterwards
			assertRefused(t, post(locked(t, closing, noContent), "a", ""), http.StatusServiceUnavailable, "1")
		}

		nodes.Stop(0)
		nodes.Stop(1)
		h := locked(t, nodes.Client(t), noContent)
		var all sync.WaitGroup
		for range 3 { // those behind the first never ask the nodes
			all.Go(func() { assertRefused(t, post(h, "b", ""), http.StatusServiceUnavailable, "1") })
		}
		all.Wait()
	})
}

func TestABadKeyIsABadRequest(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		h := locked(t, nodes.Client(t), noContent)
		for _, key := range []string{"", strings.Repeat("k", 1025), "a~redlock"} {
			assert.Equal(t, http.StatusBadRequest, post(h, key, "").Code, key)
		}
		for _, key := range []string{strings.Repeat("k", 1024), "a\r\nb\x00\xff{*"} {
			assert.Equal(t, http.StatusNoContent, post(h, key, "").Code, key)
		}
	})
}

func TestNewRefusesBadArguments(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		_, err := httplock.New(nodes.Client(t), byHeader, redlock.WithMinHold(200))
		assert.ErrorIs(t, err, redlock.ErrInvalid)
		assert.NotErrorIs(t, err, redlock.ErrNotAcquired)
		assert.ErrorContains(t, err, "httplock: invalid argument: the minimum hold")
		_, err = httplock.New(nodes.Client(t), nil)
		assert.ErrorIs(t, err, redlock.ErrInvalid)
		_, err = httplock.New(nil, byHeader)
		assert.ErrorIs(t, err, redlock.ErrInvalid)
	})
}

func TestALossEndsTheHandlerAndIsNoSuccess(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		h := locked(t, nodes.Client(t), func(w http.ResponseWriter, r *http.Request) {
			<-r.Context().Done()
			assert.ErrorIs(t, context.Cause(r.Context()), redlock.ErrLost)
			if byHeader(r) == "answers" {
				w.WriteHeader(http.StatusConflict)
			}
		}, redlock.WithMaxHold(time.Second))
		assert.Equal(t, http.StatusServiceUnavailable, post(h, "silent", "").Code)
		assert.Equal(t, http.StatusConflict, post(h, "answers", "").Code)
	})
}

func TestAnUnconfirmedReleaseLeavesTheResponseAlone(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		h := locked(t, nodes.Client(t), func(http.ResponseWriter, *http.Request) { nodes.Stop(0); nodes.Stop(1) })
		assert.Equal(t, http.StatusOK, post(h, "a", "").Code)
	})
}

func TestAPanicReleasesAndGoesOn(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		h := locked(t, nodes.Client(t), func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
		assert.PanicsWithValue(t, http.ErrAbortHandler, func() { post(h, "a", "") })
		assert.Equal(t, http.StatusNoContent, post(locked(t, nodes.Client(t), noContent, redlock.WithMaxWait(0)), "a", "").Code)
	})
}

func TestAHandlerCanReenterItsLock(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		c := nodes.Client(t)
		nested := func(opts ...redlock.LockOption) int {
			return post(locked(t, c, locked(t, c, noContent, opts...).ServeHTTP), "a", "").Code
		}
		assert.Equal(t, http.StatusNoContent, nested(redlock.WithReentry()))
		assert.Equal(t, http.StatusInternalServerError, nested())
	})
}

func TestTheHandlerGetsTheBodyAndItsError(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		var readErr error
		h := locked(t, nodes.Client(t), func(w http.ResponseWriter, r *http.Request) { _, readErr = io.Copy(w, r.Body) })
		for _, size := range []int{0, 1, 64 << 10, 64<<10 + 1} {
			body := strings.Repeat("x", size)
			assert.Equal(t, body, post(h, "a", body).Body.String())
			assert.NoError(t, readErr)
		}
		assert.Equal(t, "abc", post(http.MaxBytesHandler(h, 3), "a", "abcdef").Body.String())
		assert.ErrorAs(t, readErr, new(*http.MaxBytesError))
	})
}

func TestAFloodIsShedAndTheRateStaysExact(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		starts := make(chan time.Time, 10_000)
		h := locked(t, nodes.Client(t), func(http.ResponseWriter, *http.Request) { starts <- time.Now() },
			redlock.WithMinHold(200*time.Millisecond))
		require.Equal(t, http.StatusOK, post(h, "a", "").Code)
		r := httptest.NewRequest(http.MethodGet, "/", nil)
		r.Header.Set("Key", "a")
		var refused atomic.Int32
		var all sync.WaitGroup
		for range 10_000 {
			all.Go(func() {
				w := httptest.NewRecorder()
				if h.ServeHTTP(w, r); w.Code == http.StatusTooManyRequests {
					refused.Add(1)
				}
			})
		}
		synctest.Wait()
		assert.EqualValues(t, 9000, refused.Load(), "all but 1,000 are refused at once")
		all.Wait()
		assert.EqualValues(t, 10_000-24, refused.Load())
		require.Len(t, starts, 25)
		for last := <-starts; len(starts) > 0; {
			start := <-starts
			assert.Equal(t, 204*time.Millisecond, start.Sub(last), "the hold and its drift")
			last = start
		}
	})
}
