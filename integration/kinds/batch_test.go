package kinds

import (
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

var mixedKinds = [][]redlock.LockOption{{}, {redlock.WithShared()}, {redlock.WithPermits(2)}}

// takeNumber takes the lock that is named i. The kind goes by i too.
func takeNumber(t *testing.T, c *redlock.Client, i int) (*redlock.Lock, error) {
	return c.TryLock(t.Context(), strconv.Itoa(i), append(mixedKinds[i%len(mixedKinds)], redlock.WithTTL(time.Hour))...)
}

// holdNumbers takes the locks from 0 to n-1, many at a time, so that they share round trips.
func holdNumbers(t *testing.T, c *redlock.Client, n int) []*redlock.Lock {
	t.Helper()
	locks := make([]*redlock.Lock, n)
	var group errgroup.Group
	group.SetLimit(128)
	for i := range locks {
		group.Go(func() (err error) {
			locks[i], err = takeNumber(t, c, i)
			return err
		})
	}
	require.NoError(t, group.Wait())
	return locks
}

func TestMoreRenewalsThanABatchHoldsShareFewCallsAndKeepTheirOwnAnswers(t *testing.T) {
	t.Parallel()
	const count, takenEvery = 1500, 100
	nodes := rig.Start(t, 1)
	links := nodes.Links()
	c := rig.Locker(t, links.Addrs(), redlock.WithNodeTimeout(rig.Patience))
	locks := holdNumbers(t, c, count)
	for i := 0; i < count; i += takenEvery {
		nodes.Do("set", i, "rival")
	}

	// Loads the script, or the first batch would be repeated with a call for each lock.
	require.NoError(t, locks[1].Extend(t.Context()))
	before := nodes[0].Calls("evalsha")
	links.Delay(200*time.Millisecond, 0) // the others queue up behind the first
	var calls sync.WaitGroup
	for i, lock := range locks {
		calls.Go(func() {
			if err := lock.Extend(t.Context()); i%takenEvery == 0 {
				assert.ErrorIs(t, err, redlock.ErrLost, i)
			} else {
				assert.NoError(t, err, i)
			}
		})
	}
	calls.Wait()
	assert.Less(t, nodes[0].Calls("evalsha")-before, count/10)
}

func TestReleasesOfEveryKindShareFewCallsAndKeepTheirOwnAnswers(t *testing.T) {
	t.Parallel()
	const count, takenEvery, sharedEvery = 1500, 400, 7
	for title, disturbed := range map[string]bool{"all are the last holder": false, "some are taken or shared": true} {
		t.Run(title, func(t *testing.T) {
			t.Parallel()
			nodes := rig.Start(t, 1)
			links := nodes.Links()
			c := rig.Locker(t, links.Addrs(), redlock.WithNodeTimeout(rig.Patience))
			take := func(i int) *redlock.Lock {
				lock, err := takeNumber(t, c, i)
				require.NoError(t, err)
				return lock
			}
			for i := range mixedKinds { // loads the scripts, or the first batch would be repeated with a call for each lock
				lock := take(i)
				require.NoError(t, lock.Extend(t.Context())) // a slow run lasts until the watchdog's first renewals
				unlock(t, lock)
			}
			locks, others, rivals := holdNumbers(t, c, count), []*redlock.Lock{}, []string{}
			for i := range locks {
				if disturbed && i%takenEvery == 0 {
					nodes.Do("set", i, "rival")
					rivals = append(rivals, strconv.Itoa(i))
				} else if disturbed && i%sharedEvery == 0 && i%len(mixedKinds) != 0 {
					others = append(others, take(i))
				}
			}

			before := nodes[0].Calls("evalsha")
			links.Delay(200*time.Millisecond, 0) // the others queue up behind the first
			var calls sync.WaitGroup
			for i, lock := range locks {
				calls.Go(func() {
					if err := lock.Unlock(t.Context()); disturbed && i%takenEvery == 0 {
						assert.ErrorIs(t, err, redlock.ErrLost, i)
					} else {
						assert.NoError(t, err, i)
					}
				})
			}
			calls.Wait()
			assert.Less(t, nodes[0].Calls("evalsha")-before, count/10)

			links.Delay(0, 0)
			for _, lock := range others {
				unlock(t, lock)
			}
			left, err := nodes[0].Admin.Keys(t.Context(), "*[0-9]").Result()
			require.NoError(t, err)
			assert.ElementsMatch(t, rivals, left)
		})
	}
}

// A batch that is repeated must stay small, or on a slow link it would miss the node
// time-out, and fail for every lock in it.
func TestABatchThatIsRepeatedSendsEachScriptOnceAndSparesTheOtherLocks(t *testing.T) {
	t.Parallel()
	const count = 300
	for name, c := range map[string]struct{ denyFirst, flush bool }{
		"a denied key":     {denyFirst: true},
		"a missing script": {flush: true},
		"both":             {denyFirst: true, flush: true}, // the call that has the source never runs
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			nodes := rig.Start(t, 1)
			links := nodes.Links()
			client := rig.Locker(t, links.Addrs(), redlock.WithNodeTimeout(rig.Patience))
			hour := redlock.WithTTL(time.Hour)
			first, others := only("first").take(t, client, hour), rig.Hold(t, client, count, "app:", hour)
			require.NoError(t, first.Extend(t.Context())) // loads the script
			if c.denyFirst {
				nodes.Do("acl", "setuser", "default", "resetkeys", "~app:*")
			}
			if c.flush {
				nodes.Do("script", "flush")
			}

			before := nodes[0].Calls("eval")
			links.Delay(200*time.Millisecond, 0)
			var calls sync.WaitGroup
			calls.Go(func() { // the renewals queue up behind it
				_, err := client.TryLock(t.Context(), "app:earlier")
				assert.NoError(t, err)
			})
			time.Sleep(20 * time.Millisecond)
			calls.Go(func() { assert.Equal(t, c.denyFirst, first.Extend(t.Context()) != nil) })
			time.Sleep(20 * time.Millisecond)
			for _, lock := range others {
				calls.Go(func() { assert.NoError(t, lock.Extend(t.Context())) })
			}
			calls.Wait()
			assert.Less(t, nodes[0].Calls("eval")-before, count/10)
		})
	}
}
