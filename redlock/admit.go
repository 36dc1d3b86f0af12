package redlock

import (
	"context"
	"fmt"
	"time"

	"github.com/goredlock/go-redlock/internal/errs"
	"github.com/goredlock/go-redlock/internal/pacer"
)

// ErrLimited is the reason when a rate limit has no slot for a call.
var ErrLimited = errs.ErrLimited

// Admit returns nil when the caller may go ahead under the named rate limit: one call
// in each interval over all clients, of which up to burst can be saved up. Most programs
// want pace.Wait and pace.Try, which are this call with and without wait, and describe it.
func (c *Client) Admit(ctx context.Context, name string, interval time.Duration, burst int, wait bool) (retryAfter time.Duration, err error) {
	switch {
	case interval <= 0 || interval > maxDuration:
		err = fmt.Errorf("the interval is %v, and must be above zero and at most a year", interval)
	case burst < 0:
		err = fmt.Errorf("the burst is %d, and cannot be negative", burst)
	case time.Duration(burst) > maxDuration/interval:
		err = fmt.Errorf("the burst is %d, and at one in %v that is more than a year's worth", burst, interval)
	default:
		err = c.options.checkName(name)
	}
	if err != nil {
		return 0, usageError(err)
	}
	return c.pacer.Admit(ctx, name, pacer.Limit{Interval: interval, Burst: int64(max(burst, 1))}, wait)
}
