package redlock_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/job"
)

var noWait = redlock.WithDefaults(redlock.WithMaxWait(0))

func returning(err error) func(context.Context) error {
	return func(context.Context) error { return err }
}

func TestARetryLoopOnStartedChargesOnce(t *testing.T) {
	bubble(t, func(t *testing.T, client func(...redlock.Option) *redlock.Client) {
		c, other := client(noWait), client()
		hold(t, other, "mail")
		hold(t, other, "order", redlock.WithoutRenewal(), redlock.WithTTL(500*time.Millisecond))
		charges, tries := 0, 0
		var err error
		for range 5 {
			tries++
			err = c.Do(t.Context(), "order", func(ctx context.Context) error {
				charges++
				return c.Do(ctx, "mail", returning(nil))
			})
			if redlock.Started(err) {
				break
			}
			time.Sleep(time.Second)
		}
		assert.Equal(t, 2, tries)
		assert.Equal(t, 1, charges)
		assert.ErrorIs(t, err, redlock.ErrNotAcquired)
		assert.ErrorIs(t, err, redlock.ErrTaken)
		assert.ErrorAs(t, err, new(*redlock.QuorumError))
	})
}

func TestStartedIsRightAtEveryDepthHoweverErrorsAreWrapped(t *testing.T) {
	wrappers := []func(error) error{
		func(err error) error { return err },
		func(err error) error { return fmt.Errorf("step: %w", err) },
		func(err error) error { return errors.Join(io.EOF, err) },
		func(err error) error { return fmt.Errorf("%w: %w", redlock.ErrNotAcquired, err) },
	}
	bubble(t, func(t *testing.T, client func(...redlock.Option) *redlock.Client) {
		c, random := client(noWait), rand.New(rand.NewPCG(1, 2))
		hold(t, client(), "taken")
		wrap := func(err error) error { return wrappers[random.IntN(len(wrappers))](err) }
		var nest func(ctx context.Context, depth int) error
		nest = func(ctx context.Context, depth int) error {
			name, ran := fmt.Sprint("level-", depth), false
			if depth == 0 {
				name = []string{"taken", "", "free"}[random.IntN(3)]
			}
			var inner error
			err := c.Do(ctx, name, func(ctx context.Context) error {
				ran = true
				if depth == 0 {
					_, inner = c.TryLock(ctx, []string{"taken", ""}[random.IntN(2)])
				} else {
					inner = nest(ctx, depth-1)
				}
				return inner
			})
			if ran {
				require.ErrorIs(t, err, inner)
				require.EqualError(t, err, inner.Error())
			}
			err = wrap(wrap(err))
			require.Equal(t, ran, redlock.Started(err), "%v", err)
			return err
		}
		for range 60 {
			require.ErrorIs(t, nest(t.Context(), random.IntN(4)), redlock.ErrNotAcquired)
		}
	})
}

func TestDoKeepsTheIdentityOfItsFunctionsError(t *testing.T) {
	bubble(t, func(t *testing.T, client func(...redlock.Option) *redlock.Client) {
		c := client()
		hold(t, client(), "taken")
		_, refusal := c.TryLock(t.Context(), "taken")
		for _, own := range []error{io.EOF, redlock.ErrNotAcquired, redlock.ErrInvalid, fmt.Errorf("busy: %w", redlock.ErrNotAcquired), refusal} {
			err := c.Do(t.Context(), "a", returning(own))
			assert.Same(t, own, err)
			assert.True(t, redlock.Started(err), own)
		}
		assert.True(t, redlock.Started(c.Do(t.Context(), "a", returning(nil))))
		assert.False(t, redlock.Started(c.Do(t.Context(), "a", nil)))
	})
}

func TestStartedAfterALoss(t *testing.T) {
	bubble(t, func(t *testing.T, client func(...redlock.Option) *redlock.Client) {
		c := client()
		err := c.Do(t.Context(), "a", func(ctx context.Context) error {
			<-ctx.Done()
			return c.Do(ctx, "b", returning(nil))
		}, redlock.WithMaxHold(time.Second))
		assert.ErrorIs(t, err, redlock.ErrLost)
		assert.ErrorIs(t, err, redlock.ErrNotAcquired)
		assert.True(t, redlock.Started(err))
	})
}

func TestStartedKnowsAGuardedFunction(t *testing.T) {
	bubble(t, func(t *testing.T, client func(...redlock.Option) *redlock.Client) {
		c := client(noWait)
		hold(t, client(), "taken")
		itself := func(name string) string { return name }
		guarded := job.Guard(c, itself, func(ctx context.Context, _ string) (int, error) {
			return 1, c.Do(ctx, "taken", returning(nil))
		})
		for _, name := range []string{"free", "taken", ""} {
			ran, err := guarded(t.Context(), name)
			assert.ErrorIs(t, err, redlock.ErrNotAcquired)
			assert.Equal(t, ran == 1, redlock.Started(err), name)
		}
		_, err := job.Guard[string, int](c, itself, nil)(t.Context(), "free")
		assert.False(t, redlock.Started(err))
	})
}
