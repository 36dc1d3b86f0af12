package redlock_test

import (
	"crypto/tls"
	"math"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/goredlock/go-redlock/internal/memnode"
	"github.com/goredlock/go-redlock/redlock"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestBadLockArgumentsAreNamedAndNothingIsSent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := memnode.New()
		defer server.Close()
		c, err := redlock.New([]redis.UniversalClient{server.Client()}, redlock.WithDrift(0.01, 50*time.Millisecond))
		require.NoError(t, err)
		defer func() { assert.NoError(t, c.Close()) }()
		synctest.Wait()
		before := server.Miniredis().CommandCount()

		for _, bad := range []struct {
			name   string
			option redlock.LockOption
			cause  string
		}{
			{"", nil, "name is empty"},
			{strings.Repeat("n", 1025), nil, "limit is 1024"},
			{"a~redlock", nil, "reserved"},
			{"a", redlock.WithTTL(0), "TTL"},
			{"a", redlock.WithTTL(-time.Second), "TTL"},
			{"a", redlock.WithTTL(30), "unit"},
			{"a", redlock.WithTTL(40 * time.Millisecond), "drift"},
			{"a", redlock.WithTTL(math.MaxInt64), "a year"},
			{"a", redlock.WithMaxWait(-time.Second), "maximum wait"},
			{"a", redlock.WithMaxHold(30), "maximum hold"},
		} {
			_, err := c.Lock(t.Context(), bad.name, bad.option)
			assert.ErrorIs(t, err, redlock.ErrInvalid)
			assert.ErrorIs(t, err, redlock.ErrNotAcquired)
			assert.ErrorContains(t, err, bad.cause)
		}
		assert.ErrorIs(t, c.Do(t.Context(), "a", nil), redlock.ErrInvalid)
		synctest.Wait()
		assert.Equal(t, before, server.Miniredis().CommandCount())
	})
}

func TestBadClientArgumentsAreNamed(t *testing.T) {
	server := memnode.New()
	defer server.Close()
	one := []redis.UniversalClient{server.Client()}
	for cause, bad := range map[string]struct {
		nodes  []redis.UniversalClient
		option redlock.Option
	}{
		"no nodes":      {nil, nil},
		"node 1 is nil": {[]redis.UniversalClient{(*redis.Client)(nil)}, nil},
		"same server":   {append(one, server.Client()), nil},
		"limit is 32":   {make([]redis.UniversalClient, 33), nil},
		"drift factor":  {one, redlock.WithDrift(math.NaN(), 0)},
		"fixed drift":   {one, redlock.WithDrift(0, -time.Second)},
		"node time-out": {one, redlock.WithNodeTimeout(0)},
		"horizon":       {one, redlock.WithHorizon(60)},
		"restart rule":  {one, redlock.WithRestartRule(9)},
		"the TTL":       {one, redlock.WithDefaults(redlock.WithTTL(30))},
		"for Open":      {one, redlock.WithTLS(&tls.Config{})},
	} {
		_, err := redlock.New(bad.nodes, bad.option)
		assert.ErrorIs(t, err, redlock.ErrInvalid)
		assert.ErrorContains(t, err, cause)
	}
}
