//go:build unix

package cli

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/goredlock/go-redlock/integration/internal/rig"
)

func TestRunWaitsOutANewServersGraceAndSaysSo(t *testing.T) {
	t.Parallel()
	h := newHost(t, rig.StartYoung(t, 1).Addrs()...)
	waiting, trying := h.script("--horizon 5s a", "true"), h.script("--horizon 5s -n b", "true")
	for _, p := range []*process{waiting, trying} {
		assert.Regexp(t, `has just started.*grants nothing new for another \d.*--best-effort`, p.exits(0).errs())
	}
}

func TestEachWayOutOfAGraceHasAFlag(t *testing.T) {
	t.Parallel()
	h := newHost(t, rig.StartYoung(t, 1).Addrs()...)
	assert.Contains(t, h.script("--horizon 1h -n a", "true").exits(69).errs(), "has just started")
	assert.Contains(t, h.script("--horizon 1s --restart-rule strict --ttl 1h -n a", "true").exits(69).errs(), "has just started")
	h.script("--horizon 1h --best-effort -n a", "true").exits(0)
	h.script("--horizon 1h --restart-rule OFF -n a", "true").exits(0)
	assert.Contains(t, h.script("--restart-rule none a", "true").exits(64).errs(), "default, strict or off")
}

func TestACommandOutlivesTheHorizonUnderALongTTL(t *testing.T) {
	h, _ := setUp(t)
	start := time.Now()
	h.script("--horizon 3s --ttl 1h a", "sleep 4").exits(0)
	assert.Greater(t, time.Since(start), 4*time.Second)
}
