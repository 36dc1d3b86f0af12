package job_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/job"
	"github.com/goredlock/go-redlock/redlock/redlocktest"
)

func echo(_ context.Context, req string) (string, error) { return req, nil }

func TestGuardLocksTheNameOfEachRequest(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		c, began := nodes.Client(t), time.Now()
		occupy(t, nodes.Client(t), 3*time.Second)
		impatient := job.Guard(c, strings.ToLower, echo, job.WithPolicy(&job.Policy{MaxWait: job.WaitUpTo(time.Second)}))
		res, err := impatient(t.Context(), "Other")
		require.NoError(t, err)
		assert.Equal(t, "Other", res)

		res, err = impatient(t.Context(), "Report")
		assert.ErrorIs(t, err, redlock.ErrTaken)
		assert.Empty(t, res)
		assert.Equal(t, time.Second, time.Since(began))

		res, err = job.Guard(c, strings.ToLower, echo)(t.Context(), "Report")
		require.NoError(t, err)
		assert.Equal(t, "Report", res)
		assert.GreaterOrEqual(t, time.Since(began), 3*time.Second)
	})
}

func TestAPolicyOverridesLockOptions(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		policy := &job.Policy{TTL: job.Duration(time.Second), MaxHold: job.Duration(3 * time.Second)}
		began := time.Now()
		validity, err := job.Guard(nodes.Client(t), strings.ToLower, func(ctx context.Context, req string) (time.Duration, error) {
			lock, _ := redlock.FromContext(ctx, req)
			validity := time.Until(lock.Until())
			<-ctx.Done()
			return validity, errWork
		}, job.WithPolicy(policy), job.WithLockOptions(redlock.WithTTL(time.Hour)))(t.Context(), name)
		assert.ErrorIs(t, err, errWork)
		assert.ErrorIs(t, err, redlock.ErrMaxHold)
		assert.Equal(t, 988*time.Millisecond, validity, "the TTL less its drift")
		assert.Equal(t, 3*time.Second, time.Since(began))
	})
}

func TestGuardReadsTheSwitchOnceTheLockIsHeld(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		c, policy := nodes.Client(t), &job.Policy{}
		occupy(t, c, 2*time.Second)
		time.AfterFunc(time.Second, func() { policy.Enabled.Set(false) })
		res, err := job.Guard(c, strings.ToLower, echo, job.WithPolicy(policy))(t.Context(), name)
		assert.ErrorIs(t, err, job.ErrSwitchedOff)
		assert.Empty(t, res)
	})
}

func TestGuardRefusesNilFunctions(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		c := nodes.Client(t)
		_, err := job.Guard[string, string, string](c, nil, echo)(t.Context(), name)
		assert.ErrorIs(t, err, redlock.ErrInvalid)
		_, err = job.Guard[string, string](c, strings.ToLower, nil)(t.Context(), name)
		assert.ErrorIs(t, err, redlock.ErrInvalid)
	})
}
