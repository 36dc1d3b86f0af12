package pace

import (
	"fmt"
	"log/slog"
	"sync"
	"time"
)

// Option configures [Wait], [Try] or [Middleware].
type Option func(*options)

type options struct {
	cost      int64
	failsOpen bool
	waits     bool
}

// WithCost has the call use n events of the limit, all at once, where it would use one. n must be
// from 1 to the limit's burst, or the error matches [redlock.ErrInvalid].
func WithCost(n int) Option {
	return func(o *options) { o.cost = int64(n) }
}

// WithFailOpen admits the call if the nodes cannot decide, as in an outage or a grace. Such calls are
// not counted against the limit. The client logs a warning with their number, at most every 10 s.
func WithFailOpen() Option {
	return func(o *options) { o.failsOpen = true }
}

func newOptions(opts []Option) options {
	if len(opts) == 0 { // as for most calls, which are spared an allocation
		return options{cost: 1}
	}
	o := options{cost: 1}
	for _, opt := range opts {
		if opt != nil {
			opt(&o)
		}
	}
	return o
}

func (o options) check(limit rate) error {
	if o.cost < 1 || o.cost > limit.burst {
		return fmt.Errorf("the cost is %d, and must be from 1 to the burst, which is %d", o.cost, limit.burst)
	}
	return nil
}

const logFailOpenEvery = 10 * time.Second

// failOpenLog keeps an outage from putting a line in the log for every call.
type failOpenLog struct {
	mu     sync.Mutex
	calls  int // since the last line
	logged time.Time
}

func (f *failOpenLog) add(log *slog.Logger, name string, outage error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.calls++; time.Since(f.logged) >= logFailOpenEvery {
		log.Warn("redlock: admitted without a limit", "name", name, "calls", f.calls, "error", outage)
		f.calls, f.logged = 0, time.Now()
	}
}
