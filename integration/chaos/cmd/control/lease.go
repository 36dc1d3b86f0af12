package main

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/go-redsync/redsync/v4"
)

const (
	// retryAfter is the pause after an Extend that got too few answers.
	retryAfter = 30 * time.Millisecond
	// margin is how long before Until the holder stops, as ours does.
	margin = 20 * time.Millisecond
)

var errExpired = errors.New("its validity ran out")

// lease is what a careful user of redsync would write: it extends a mutex at a third of its
// expiry, and is a context that ends before Mutex.Until or when the lock is found taken.
type lease struct {
	context.Context
	end     context.CancelCauseFunc
	mutex   *redsync.Mutex
	validTo atomic.Pointer[time.Time] // a Mutex is not safe for concurrent use
	stopped chan struct{}
}

func keep(mutex *redsync.Mutex, ttl time.Duration) *lease {
	l := &lease{mutex: mutex, stopped: make(chan struct{})}
	l.Context, l.end = context.WithCancelCause(context.Background())
	l.validTo.Store(new(mutex.Until()))
	go l.extendUntilItEnds(ttl)
	return l
}

func (l *lease) extendUntilItEnds(ttl time.Duration) {
	defer close(l.stopped)
	expiry := time.AfterFunc(l.left(), func() { l.end(errExpired) })
	defer expiry.Stop()
	for pause := l.left() - 2*ttl/3; ; {
		select {
		case <-l.Done():
			return
		case <-time.After(pause):
		}
		extended, err := l.mutex.ExtendContext(l)
		pause = retryAfter
		if _, taken := errors.AsType[*redsync.ErrTaken](err); taken {
			l.end(err)
		} else if extended && l.Err() == nil {
			l.validTo.Store(new(l.mutex.Until()))
			expiry.Reset(l.left())
			pause = l.left() - 2*ttl/3
		}
	}
}

func (l *lease) until() time.Time { return *l.validTo.Load() }

func (l *lease) left() time.Duration { return time.Until(l.until()) - margin }

func (l *lease) Err() error {
	if l.left() <= 0 {
		l.end(errExpired)
	}
	return l.Context.Err()
}

func (l *lease) release(string) (recorded bool, _ error) {
	l.end(context.Canceled)
	<-l.stopped
	_, _ = l.mutex.Unlock() // it fails after any loss or fault, and the key then expires
	return false, nil
}
