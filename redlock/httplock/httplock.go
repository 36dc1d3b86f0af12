// Package httplock is net/http middleware that serialises or paces requests across
// a fleet.
package httplock

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/goredlock/go-redlock/internal/core"
	"github.com/goredlock/go-redlock/redlock"
)

// A waiting request keeps a connection and a goroutine, so neither the wait nor the
// line is left as open as the client would leave it.
const (
	defaultMaxWait    = 5 * time.Second
	defaultMaxWaiters = 1000
)

// New returns middleware that runs each request under the lock that key names. Start
// keys with a fixed prefix, or a request can name any lock on the nodes.
//
// A request waits for up to 5 s unless opts or the client set a limit, among at most
// 1,000 of this client for its key unless opts allow more. With
// [redlock.WithMinHold] requests are paced, and with [redlock.WithoutMaxWait] in opts
// they wait for as long as they last. Bad options are reported here.
//
// A request whose handler does not run gets 429 if the lock is busy or the line full
// and 503 if there is no quorum or the client is closed, both with Retry-After. It
// gets 400 if its key is empty or otherwise not a valid name.
//
// The handler's context runs under the lock, and ends if that is lost. The status is
// then 503, unless the handler has sent one. [NewWithHooks] lets you write these
// answers yourself.
func New(c *redlock.Client, key func(*http.Request) string, opts ...redlock.LockOption) (func(http.Handler) http.Handler, error) {
	return NewWithHooks(c, key, Hooks{}, opts...)
}

// NewWithHooks is [New] with hooks that write the refusals, and the answer after a loss.
func NewWithHooks(c *redlock.Client, key func(*http.Request) string, hooks Hooks, opts ...redlock.LockOption) (func(http.Handler) http.Handler, error) {
	if c == nil || key == nil {
		return nil, fmt.Errorf("httplock: %w: the client or the key function is nil", redlock.ErrInvalid)
	}
	settings, err := c.Settings("any key", opts...)
	if err != nil {
		return nil, fmt.Errorf("httplock: %w", err)
	}
	bounds := []redlock.LockOption{redlock.WithMaxWaiters(min(settings.MaxWaiters, defaultMaxWaiters))}
	if settings.MaxWait < 0 {
		bounds = append(bounds, redlock.WithMaxWait(defaultMaxWait))
	}
	if hooks.Refused == nil {
		hooks.Refused = explain
	}
	m := &middleware{client: c, key: key, hooks: hooks, opts: append(bounds, opts...), minHold: settings.MinHold}
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { m.serve(w, r, next) })
	}, nil
}

type middleware struct {
	client  *redlock.Client
	key     func(*http.Request) string
	hooks   Hooks
	opts    []redlock.LockOption
	minHold time.Duration
}

func (m *middleware) serve(w http.ResponseWriter, original *http.Request, next http.Handler) {
	name := m.key(original)
	r := readAhead(original)
	defer removeUploads(r, original)
	// A wrapper hides some of w's interfaces, so only a hook that needs it gets one.
	watched, out := &watchedWriter{ResponseWriter: w}, w
	if m.hooks.Lost != nil {
		out = watched
	}
	err := m.client.Do(r.Context(), name, func(ctx context.Context) error {
		locked := r.WithContext(ctx)
		defer removeUploads(locked, r)
		next.ServeHTTP(out, locked)
		return nil
	}, m.opts...)
	switch {
	case err == nil:
	case !redlock.Started(err):
		m.refuse(w, r, err)
	case m.hooks.Lost == nil:
		// A handler that gave up without a word must not pass for a 200. net/http ignores a
		// second status.
		w.WriteHeader(http.StatusServiceUnavailable)
	case !watched.answered:
		m.hooks.Lost(w, r, err)
	}
}

func (m *middleware) refuse(w http.ResponseWriter, r *http.Request, err error) {
	status, retryAfter := http.StatusServiceUnavailable, time.Second
	switch {
	case errors.Is(err, redlock.ErrDeadlock):
		(*core.Client)(m.client).Log().ErrorContext(r.Context(), "redlock: request is under this lock already", "error", err)
		status, retryAfter = http.StatusInternalServerError, 0
	case errors.Is(err, redlock.ErrInvalid): // New has checked all but the name
		status, retryAfter = http.StatusBadRequest, 0
	case errors.Is(err, redlock.ErrClosed):
	case errors.Is(err, redlock.ErrTaken), errors.Is(err, redlock.ErrTooManyWaiters):
		status, retryAfter = http.StatusTooManyRequests, max(retryAfter, m.minHold)
	}
	if retryAfter > 0 {
		seconds := (retryAfter + time.Second - 1) / time.Second
		w.Header().Set("Retry-After", strconv.Itoa(int(seconds)))
	}
	m.hooks.Refused(w, r, status, err)
}

// explain does not send the error, which has the key and the nodes' addresses in it.
func explain(w http.ResponseWriter, _ *http.Request, status int, _ error) {
	text := http.StatusText(status)
	switch status {
	case http.StatusBadRequest:
		text = "the request's lock key is empty, too long or reserved"
	case http.StatusInternalServerError:
		text = "the request is under this lock already"
	}
	http.Error(w, text, status)
}
