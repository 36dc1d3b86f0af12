package redlock

import (
	"context"
	"errors"
	"sync"
	"time"
)

// Hooks lets tracing and metrics see what a client does. Any function may be nil,
// and then costs nothing. They are called from many goroutines, and must not change
// names. Wait and Hold hold up their caller, and the others wait in queues of bounded length. A re-entry is neither a wait nor a hold.
type Hooks struct {
	// Wait is called when a caller asks for a lock. The function that it returns, if
	// not nil, is called with the outcome: nil if the lock was acquired.
	Wait func(ctx context.Context, names []string) (done func(error))
	// Hold is called when a hold begins. The lock's context gets the values of the
	// context that it returns, which must derive from ctx. The function, if not nil,
	// is called once when the hold ends: with the cause if it was lost, or with nil.
	Hold func(ctx context.Context, names []string) (_ context.Context, done func(error))
	// Renewal is called after each renewal, with nil if a majority granted it.
	Renewal func(names []string, err error)
	// Exchange is called after each batch of requests to a node, and after each probe
	// of one that is down. With an error the node is down, and otherwise it is up.
	Exchange func(node string, took time.Duration, err error)
	// Reclaim is called when a lock that a node forgot, in a restart or a failover, has been
	// put back there in time.
	Reclaim func(names []string, node string)
}

// WithHooks sets the client's hooks.
func WithHooks(hooks Hooks) Option {
	return func(o *clientOptions) { o.hooks = hooks }
}

// observe calls Hooks.Hold for a lock that nobody else has seen yet.
func (l *Lock) observe(hold func(context.Context, []string) (context.Context, func(error))) {
	values, done := hold(context.WithoutCancel(l.values), l.lease.Terms().Names)
	if values != nil {
		l.values = values
	}
	if done != nil {
		l.ended = sync.OnceFunc(func() { done(l.loss()) })
		context.AfterFunc(l.ends(), func() {
			if errors.Is(context.Cause(l.ends()), ErrLost) { // else Unlock or Detach reports
				l.ended()
			}
		})
	}
}

func (l *Lock) report() {
	if l.ended != nil {
		l.ended()
	}
}
