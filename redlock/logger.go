package redlock

import (
	"context"
	"log/slog"
	"slices"
)

// Logger returns the client's logger, so that a recipe can log where the client
// does. It is never nil: without [WithLogger] it discards everything.
//
// Neither it nor a logger derived from it waits for the handler, so it is safe to
// use under a lock. Records are queued, and reach the handler without the caller's
// context. If the handler falls far behind, new ones are dropped.
func (c *Client) Logger() *slog.Logger { return slog.New(queuedHandler{queue: c.log}) }

// queuedHandler puts a derived logger's attributes and groups into each record, so
// that all records go through the client's one queue. To derive from the queue
// itself would give the handler behind it, which can block.
type queuedHandler struct {
	queue  slog.Handler
	scopes []logScope // outermost first
}

// logScope is one call of WithGroup or of WithAttrs.
type logScope struct {
	group string
	attrs []slog.Attr
}

func (h queuedHandler) Enabled(ctx context.Context, level slog.Level) bool {
	return h.queue.Enabled(ctx, level)
}

func (h queuedHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return queuedHandler{h.queue, append(slices.Clip(h.scopes), logScope{attrs: attrs})}
}

func (h queuedHandler) WithGroup(name string) slog.Handler {
	return queuedHandler{h.queue, append(slices.Clip(h.scopes), logScope{group: name})}
}

func (h queuedHandler) Handle(ctx context.Context, record slog.Record) error {
	attrs := slices.Collect(record.Attrs)
	for _, scope := range slices.Backward(h.scopes) {
		if scope.group != "" {
			attrs = []slog.Attr{slog.GroupAttrs(scope.group, attrs...)}
		} else {
			attrs = slices.Concat(scope.attrs, attrs)
		}
	}
	whole := slog.NewRecord(record.Time, record.Level, record.Message, record.PC)
	whole.AddAttrs(attrs...)
	return h.queue.Handle(ctx, whole)
}
