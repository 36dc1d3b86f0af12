package pace

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/goredlock/go-redlock/redlock"
)

// Middleware returns net/http middleware that lets a request through if [Try] admits it
// under the limit that key names. Start keys with a fixed prefix, or a request can use up
// any limit on the nodes. A bad limit is reported here.
//
// Any other request gets 429 if it is over the limit, or 503 if the nodes cannot tell, both
// with Retry-After. It gets 400 if its key is empty or otherwise not a valid name.
//
// Each answer on which the limit has decided has the headers RateLimit-Policy and RateLimit, of the
// IETF's draft. They tell the caller the limit, and about how much of it is left.
func Middleware(c *redlock.Client, key func(*http.Request) string, limit Limit, opts ...Option) (func(http.Handler) http.Handler, error) {
	if key == nil {
		return nil, fmt.Errorf("pace: %w: the key function is nil", redlock.ErrInvalid)
	}
	o := newOptions(opts)
	rate, err := check(c, "any key", limit, o)
	if err != nil {
		return nil, err
	}
	name, policy := policyOf(limit)
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			v := decide(r.Context(), c, key(r), limit, o)
			if wait := max(v.nextIn, v.retryAfter); wait > 0 {
				if v.err != nil { // too few are left for this call, but there may be some
					v.left = max(0, o.cost-1-rate.slotsIn(v.retryAfter-1))
				}
				w.Header().Add("RateLimit-Policy", policy) // added, as a request can pass several limits
				w.Header().Add("RateLimit", fmt.Sprintf("%s;r=%d;t=%d", name, v.left, wholeSeconds(wait)))
			}
			// The error is not sent, as it has the key and the nodes' addresses in it.
			switch err := v.err; {
			case err == nil:
				next.ServeHTTP(w, r)
			case errors.Is(err, redlock.ErrInvalid):
				http.Error(w, "the request's rate limit key is empty, too long or reserved", http.StatusBadRequest)
			case errors.Is(err, ErrLimited):
				refuse(w, http.StatusTooManyRequests, v.retryAfter)
			default:
				refuse(w, http.StatusServiceUnavailable, 0)
			}
		})
	}, nil
}

func refuse(w http.ResponseWriter, status int, retryAfter time.Duration) {
	w.Header().Set("Retry-After", strconv.FormatInt(wholeSeconds(retryAfter), 10))
	http.Error(w, http.StatusText(status), status)
}

// wholeSeconds rounds up, and to at least one.
func wholeSeconds(d time.Duration) int64 { return int64((max(d, 1)-1)/time.Second + 1) }

// policyOf returns the quoted name of a limit, and its header. The window there must be whole seconds.
func policyOf(limit Limit) (name, policy string) {
	const largest = 999_999_999_999_999 // integer that a structured header may have
	window := wholeSeconds(limit.Per)
	quota := int64(min(float64(limit.Events)*(float64(window)/limit.Per.Seconds()), largest))
	name = fmt.Sprintf(`"%d-per-%ds"`, quota, window)
	return name, fmt.Sprintf("%s;q=%d;w=%d", name, quota, window)
}
