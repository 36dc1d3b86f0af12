package engine

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

const (
	// maxBacklog is the most records that wait for a slow handler. More are dropped.
	maxBacklog = 1024
	// flushWithin is how long Close waits for them.
	flushWithin = 50 * time.Millisecond
)

// Log passes records to a handler on a goroutine of its own, which lasts while
// there are any. The engine logs under its mutexes, where a handler that blocks
// would hold back the signal of a loss.
type Log struct {
	slog.Handler

	mu      sync.Mutex
	backlog []slog.Record
	drained chan struct{} // closed when the goroutine ends; nil if there is none
}

// Handle implements [slog.Handler].
func (l *Log) Handle(_ context.Context, record slog.Record) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.backlog) < maxBacklog {
		l.backlog = append(l.backlog, record.Clone())
	}
	if l.drained == nil {
		l.drained = make(chan struct{})
		go l.drain()
	}
	return nil
}

func (l *Log) drain() {
	for {
		l.mu.Lock()
		records := l.backlog
		if l.backlog = nil; len(records) == 0 {
			close(l.drained)
			l.drained = nil
			l.mu.Unlock()
			return
		}
		l.mu.Unlock()
		for _, record := range records {
			_ = l.Handler.Handle(context.Background(), record) // as slog.Logger does
		}
	}
}

// Flush gives the handler a moment to catch up.
func (l *Log) Flush() {
	l.mu.Lock()
	drained := l.drained
	l.mu.Unlock()
	if drained != nil {
		sleep(context.Background(), drained, flushWithin)
	}
}
