package lease_test

import (
	"context"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/internal/errs"
)

func TestATokenNeedsAMajority(t *testing.T) {
	bubble(t, func(f *fixture) {
		l := f.hold(request())
		f.stall(time.Second)
		ctx, cancel := context.WithTimeout(f.Context(), 900*time.Millisecond)
		defer cancel()
		_, err := l.Fence(ctx)
		require.ErrorIs(f, err, errs.ErrNoQuorum)

		token, err := l.Fence(f.Context())
		require.NoError(f, err)
		assert.GreaterOrEqual(f, f.copies("a{a}:fence~redlock", strconv.FormatInt(token, 10)), 3)
	})
}
