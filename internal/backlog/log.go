package backlog

import (
	"context"
	"log/slog"
)

// Logger returns a logger whose records reach next through the queue, without the caller's context.
func (q *Queue) Logger(next slog.Handler) *slog.Logger { return slog.New(handler{next, q}) }

type handler struct {
	slog.Handler
	queue *Queue
}

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return handler{h.Handler.WithAttrs(attrs), h.queue}
}

func (h handler) WithGroup(name string) slog.Handler {
	return handler{h.Handler.WithGroup(name), h.queue}
}

func (h handler) Handle(_ context.Context, record slog.Record) error {
	record = record.Clone()
	h.queue.Add(func() { _ = h.Handler.Handle(context.Background(), record) }) // as slog.Logger drops the error
	return nil
}
