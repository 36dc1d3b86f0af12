package pace_test

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/pace"
	"github.com/goredlock/go-redlock/redlock/redlocktest"
)

func user(r *http.Request) string { return r.URL.Query().Get("user") }

func TestMiddlewareAnswersEachCase(t *testing.T) {
	onEachSet(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		limited, err := pace.Middleware(nodes.Client(t), user, sixAMinute)
		require.NoError(t, err)
		handler := limited(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusCreated) }))
		expect := func(user string, status int, retryAfter string) {
			t.Helper()
			w := httptest.NewRecorder()
			handler.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/?user="+user, nil))
			assert.Equal(t, status, w.Code)
			assert.Equal(t, retryAfter, w.Header().Get("Retry-After"))
			assert.NotContains(t, w.Body.String(), "memnode", "no address is given away")
		}

		expect("ann", http.StatusCreated, "")
		expect("ann", http.StatusTooManyRequests, "10")
		expect("bob", http.StatusCreated, "")
		expect("", http.StatusBadRequest, "")
		time.Sleep(7500 * time.Millisecond)
		expect("ann", http.StatusTooManyRequests, "3")
		time.Sleep(3 * time.Second)
		expect("ann", http.StatusCreated, "")
		defer nodes.Outage()()
		expect("bob", http.StatusServiceUnavailable, "1")
	})
}

func TestMiddlewareReportsBadArgumentsAtOnce(t *testing.T) {
	c := redlocktest.New(t, 1).Client(t)
	_, err := pace.Middleware(c, user, pace.Limit{Events: 1, Per: time.Second, Burst: -1})
	assert.ErrorIs(t, err, redlock.ErrInvalid)
	_, err = pace.Middleware(c, nil, sixAMinute)
	assert.ErrorIs(t, err, redlock.ErrInvalid)
	_, err = pace.Middleware(nil, user, sixAMinute)
	assert.ErrorIs(t, err, redlock.ErrInvalid)
}

func TestMiddlewareTellsWhatIsLeft(t *testing.T) {
	onEachSet(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		expect := func(left string, opts ...pace.Option) {
			t.Helper()
			limited, err := pace.Middleware(nodes.Client(t), user, pace.Limit{Events: 6, Per: time.Minute, Burst: 5}, opts...)
			require.NoError(t, err)
			w := httptest.NewRecorder()
			limited(http.NotFoundHandler()).ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/?user=ann", nil))
			assert.Equal(t, `"6-per-60s";q=6;w=60`, w.Header().Get("RateLimit-Policy"))
			assert.Equal(t, `"6-per-60s";`+left, w.Header().Get("RateLimit"))
		}
		expect("r=4;t=10")
		time.Sleep(3 * time.Second)
		expect("r=2;t=7", pace.WithCost(2))
		expect("r=2;t=17", pace.WithCost(4)) // refused
		expect("r=0;t=7", pace.WithCost(2))
		expect("r=0;t=7") // refused
	})
}
