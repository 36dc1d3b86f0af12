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
func Middleware(c *redlock.Client, key func(*http.Request) string, limit Limit) (func(http.Handler) http.Handler, error) {
	if key == nil {
		return nil, fmt.Errorf("pace: %w: the key function is nil", redlock.ErrInvalid)
	}
	if _, err := check(c, "any key", limit); err != nil {
		return nil, err
	}
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			// The error is not sent, as it has the key and the nodes' addresses in it.
			switch retryAfter, err := Try(r.Context(), c, key(r), limit); {
			case err == nil:
				next.ServeHTTP(w, r)
			case errors.Is(err, redlock.ErrInvalid):
				http.Error(w, "the request's rate limit key is empty, too long or reserved", http.StatusBadRequest)
			case errors.Is(err, ErrLimited):
				refuse(w, http.StatusTooManyRequests, retryAfter)
			default:
				refuse(w, http.StatusServiceUnavailable, 0)
			}
		})
	}, nil
}

// refuse rounds retryAfter up to whole seconds, and to at least one.
func refuse(w http.ResponseWriter, status int, retryAfter time.Duration) {
	w.Header().Set("Retry-After", strconv.FormatInt(int64((max(retryAfter, 1)-1)/time.Second+1), 10))
	http.Error(w, http.StatusText(status), status)
}
