package kinds

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

// The waiters need name, so they cannot get in until its holder has had the other one.
func TestAHolderGetsAFreeNameThatTwoLockAllsWaitFor(t *testing.T) {
	t.Parallel()
	cs := clients(t, rig.Start(t, 3), 3)
	held := writer.take(t, cs[0])
	var waits []<-chan error
	for _, c := range cs[1:] {
		waits = append(waits, rig.Go(func() error {
			lock, err := several.lock(t.Context(), c)
			if err != nil {
				return err
			}
			return lock.Unlock(t.Context())
		}))
	}
	rig.Eventually(t, "both to wait", func() bool { return inspect(t, cs[0]).Waiting == 2 })

	// More than once, as a waiter that was overtaken may keep the name for longer.
	for i := range 5 {
		time.Sleep(700 * ms)
		free, err := cs[0].Lock(t.Context(), other, redlock.WithMaxWait(rig.Patience/2))
		require.NoError(t, err, "request %d", i)
		time.Sleep(700 * ms) // long enough for the waiters to notice
		unlock(t, free)
	}

	unlock(t, held)
	for _, wait := range waits {
		require.NoError(t, rig.Receive(t, "a LockAll", wait))
	}
}
