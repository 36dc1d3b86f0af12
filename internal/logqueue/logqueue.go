// Package logqueue is a slog handler that never blocks. The core logs under its mutexes,
// where a slow handler would hold back the signal of a loss.
package logqueue

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

const (
	// maxBacklog is the most records that wait for a slow handler. More are dropped.
	maxBacklog = 1024
	// flushWithin is how long Flush waits for them.
	flushWithin = 50 * time.Millisecond
)

// Handler passes records to another handler, on a goroutine that lasts while there are any.
type Handler struct {
	next  slog.Handler
	queue *queue // shared with the handlers derived from this one
}

type queue struct {
	mu      sync.Mutex
	backlog []queued
	drained chan struct{} // closed when the goroutine ends; nil if there is none
}

type queued struct {
	to     slog.Handler
	record slog.Record
}

// New returns a handler that queues records for next.
func New(next slog.Handler) Handler { return Handler{next, new(queue)} }

// Enabled implements [slog.Handler].
func (h Handler) Enabled(ctx context.Context, level slog.Level) bool {
	return h.next.Enabled(ctx, level)
}

// WithAttrs implements [slog.Handler].
func (h Handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return Handler{h.next.WithAttrs(attrs), h.queue}
}

// WithGroup implements [slog.Handler].
func (h Handler) WithGroup(name string) slog.Handler { return Handler{h.next.WithGroup(name), h.queue} }

// Handle implements [slog.Handler].
func (h Handler) Handle(_ context.Context, record slog.Record) error {
	q := h.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.backlog) < maxBacklog {
		q.backlog = append(q.backlog, queued{h.next, record.Clone()})
	}
	if q.drained == nil {
		q.drained = make(chan struct{})
		go q.drain()
	}
	return nil
}

func (q *queue) drain() {
	for {
		q.mu.Lock()
		records := q.backlog
		q.backlog = nil
		if len(records) == 0 {
			close(q.drained)
			q.drained = nil
			q.mu.Unlock()
			return
		}
		q.mu.Unlock()
		for _, r := range records {
			_ = r.to.Handle(context.Background(), r.record) // as slog.Logger does
		}
	}
}

// Flush gives the handler a moment to catch up.
func (h Handler) Flush() {
	h.queue.mu.Lock()
	drained := h.queue.drained
	h.queue.mu.Unlock()
	if drained != nil {
		select {
		case <-drained:
		case <-time.After(flushWithin):
		}
	}
}
