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
// then 503, unless the handler has sent one.
func New(c *redlock.Client, key func(*http.Request) string, opts ...redlock.LockOption) (func(http.Handler) http.Handler, error) {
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
	opts = append(bounds, opts...)

	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			name := key(r)
			r = readAhead(r)
			ran := false
			err := c.Do(r.Context(), name, func(ctx context.Context) error {
				ran = true
				next.ServeHTTP(w, r.WithContext(ctx))
				return nil
			}, opts...)
			switch {
			case err == nil:
			case ran:
				// A handler that gave up without a word must not pass for a 200. net/http
				// ignores a second status, and a wrapper to detect the first would hide
				// interfaces such as http.Hijacker.
				w.WriteHeader(http.StatusServiceUnavailable)
			case errors.Is(err, redlock.ErrDeadlock):
				c.Logger().ErrorContext(r.Context(), "redlock: request is under this lock already", "error", err)
				http.Error(w, "the request is under this lock already", http.StatusInternalServerError)
			default:
				refuse(w, err, settings.MinHold)
			}
		})
	}, nil
}

// refuse does not send err, which has the key and the nodes' addresses in it.
func refuse(w http.ResponseWriter, err error, minHold time.Duration) {
	status, retryAfter := http.StatusServiceUnavailable, time.Second
	switch {
	case errors.Is(err, redlock.ErrInvalid): // New has checked all but the name
		http.Error(w, "the request's lock key is empty, too long or reserved", http.StatusBadRequest)
		return
	case errors.Is(err, redlock.ErrClosed):
	case errors.Is(err, redlock.ErrTaken), errors.Is(err, redlock.ErrTooManyWaiters):
		status, retryAfter = http.StatusTooManyRequests, max(retryAfter, minHold)
	}
	seconds := (retryAfter + time.Second - 1) / time.Second
	w.Header().Set("Retry-After", strconv.Itoa(int(seconds)))
	http.Error(w, http.StatusText(status), status)
}
