package integration_test

import (
	"testing"
	"time"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

func TestTLSConfigurationAppliesWhateverTheScheme(t *testing.T) {
	t.Parallel()
	nodes, addrs, config := rig.StartTLS(t, 3)
	urls := []string{addrs[0], "redis://" + addrs[1], "rediss://" + addrs[2]}

	requireLifecycle(t, rig.Open(t, urls, redlock.WithTLS(config), redlock.WithNodeTimeout(2*time.Second)), nodes)
}
