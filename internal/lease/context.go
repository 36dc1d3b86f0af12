package lease

import "context"

// contexts is those that end with a lease. It is made when the first is asked for.
type contexts struct {
	own     context.Context // see Lease.Context
	cancels []context.CancelCauseFunc
	// released is set if the client's Close ended the lease, and is to hear of its release.
	released func()
}

// Context returns a context that ends with the lease, and with nothing else.
func (l *Lease) Context() context.Context {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.contexts == nil || l.contexts.own == nil {
		ctx, cancel := context.WithCancelCause(context.Background())
		l.bind(cancel)
		l.contexts.own = ctx
	}
	return l.contexts.own
}

// Bind returns a context that ends with its parent or with the lease.
func (l *Lease) Bind(parent context.Context) context.Context {
	ctx, cancel := context.WithCancelCause(parent)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.bind(cancel)
	return ctx
}

// bind needs l.mu.
func (l *Lease) bind(cancel context.CancelCauseFunc) {
	if l.contexts == nil {
		l.contexts = new(contexts)
	}
	l.contexts.cancels = append(l.contexts.cancels, cancel)
	if l.state.hasEnded() {
		l.endContexts()
	}
}

// endContexts needs l.mu.
func (l *Lease) endContexts() {
	if l.contexts == nil {
		return
	}
	cause := l.cause
	if l.state == released { // Release can find a loss later, but the release came first
		cause = context.Canceled
	}
	for _, cancel := range l.contexts.cancels {
		cancel(cause)
	}
	l.contexts.cancels = nil
}
