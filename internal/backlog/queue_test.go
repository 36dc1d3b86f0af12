package backlog

import (
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestEveryTaskRunsOnABoundedNumberOfGoroutines(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const runners = 4
		q := Queue{Limit: 100, Runners: runners}
		var started atomic.Int64
		for range 2 { // the second time, after the runners have ended
			started.Store(0)
			for range 3 * runners {
				q.Add(func() {
					started.Add(1)
					time.Sleep(time.Second)
				})
			}
			for wave := 1; wave <= 3; wave++ {
				synctest.Wait()
				assert.EqualValues(t, wave*runners, started.Load())
				time.Sleep(time.Second)
			}
			synctest.Wait()
		}
	})
}

func TestTasksBeyondTheLimitAreDroppedAndTheOthersKeepTheirOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := Queue{Limit: 3, Runners: 1}
		q.Add(func() { time.Sleep(time.Minute) })
		synctest.Wait()
		var ran []int
		for i := range 5 {
			q.Add(func() { ran = append(ran, i) })
		}
		start := time.Now()
		q.Flush(time.Second)
		assert.Equal(t, time.Second, time.Since(start))
		q.Flush(time.Hour)
		assert.Equal(t, time.Minute, time.Since(start))
		assert.Equal(t, []int{0, 1, 2}, ran)
	})
}

// stalledWriter takes nothing until open is closed.
type stalledWriter struct {
	open chan struct{}
	text strings.Builder
}

func (w *stalledWriter) Write(p []byte) (int, error) {
	<-w.open
	return w.text.Write(p)
}

func TestNoLoggerWaitsForTheHandler(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out := &stalledWriter{open: make(chan struct{})}
		log := (&Queue{Limit: 10, Runners: 1}).Logger(slog.NewTextHandler(out, nil))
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
