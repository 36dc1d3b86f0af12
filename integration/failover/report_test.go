package failover_test

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

// lines is a log that delivers its records, and drops those for which it has no room.
type lines chan string

func (l lines) Write(p []byte) (int, error) {
	select {
	case l <- string(p):
	default:
	}
	return len(p), nil
}

func TestReclaimReachesTheLogAndTheHook(t *testing.T) {
	t.Parallel()
	type reclaim struct {
		names []string
		node  string
	}
	log, reclaims := make(lines, 100), make(chan reclaim, 100)
	d := laggingEndpoint(t).withHorizon(roomyHorizon)
	holder, links := d.running(
		redlock.WithLogger(slog.New(slog.NewTextHandler(log, nil))),
		redlock.WithHooks(redlock.Hooks{Reclaim: func(names []string, node string) { reclaims <- reclaim{names, node} }}),
	)
	lock := mustLock(t, holder, name)

	d.forget()

	assert.Equal(t, reclaim{[]string{name}, links[0].Addr()}, rig.Receive(t, "the hook", reclaims))
	var line string
	for !strings.Contains(line, "redlock: lock reclaimed") {
		line = rig.Receive(t, "the reclaim to be logged", log)
	}
	for _, part := range []string{"level=WARN", name, links[0].Addr()} {
		assert.Contains(t, line, part)
	}
	requireRenewedAfter(t, time.Now().Add(time.Second), d.horizon, lock)
	assert.Empty(t, reclaims, "one reclaim is enough")
}
