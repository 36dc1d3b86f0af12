package redlock_test

import (
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"

	"github.com/goredlock/go-redlock/redlock"
)

// stalledWriter takes nothing until open is closed.
type stalledWriter struct {
	open chan struct{}
	text strings.Builder
}

func (w *stalledWriter) Write(p []byte) (int, error) {
	<-w.open
	return w.text.Write(p)
}

func TestTheLoggerDiscardsByDefault(t *testing.T) {
	bubble(t, func(t *testing.T, client func(...redlock.Option) *redlock.Client) {
		for _, c := range []*redlock.Client{client(), client(redlock.WithLogger(nil))} {
			assert.False(t, c.Logger().Enabled(t.Context(), slog.LevelError))
		}
	})
}

func TestNoLoggerOfTheClientWaitsForTheHandler(t *testing.T) {
	bubble(t, func(t *testing.T, client func(...redlock.Option) *redlock.Client) {
		out := &stalledWriter{open: make(chan struct{})}
		log := client(redlock.WithLogger(slog.New(slog.NewTextHandler(out, nil)))).Logger()
		log.Info("plain", "a", 1)
		log.Debug("below the level")
		grouped := log.With("job", "report").WithGroup("run")
		grouped.With("try", 2).Info("derived", "a", 1)
		grouped.Info("empty group")

		close(out.open)
		synctest.Wait()
		assert.Contains(t, out.text.String(), "msg=plain a=1\n")
		assert.Contains(t, out.text.String(), "msg=derived job=report run.try=2 run.a=1\n")
		assert.Contains(t, out.text.String(), "msg=\"empty group\" job=report\n")
		assert.NotContains(t, out.text.String(), "below the level")
	})
}
