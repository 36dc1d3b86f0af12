package hosted

import (
	"context"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

// oneSlot shards behind one address, and says in INFO that it is one plain server.
var oneSlot = rig.Service{OneSlot: true}

// together does something to all locks at once, so that their calls share batches.
func together(ctx context.Context, held rig.Held, do func(*redlock.Lock, context.Context) error) error {
	var group errgroup.Group
	for _, lock := range held {
		group.Go(func() error { return do(lock, ctx) })
	}
	return group.Wait()
}

func TestCallsAreMergedOnOnePlainServer(t *testing.T) {
	t.Parallel()
	front, _ := rig.StartService(t, rig.Service{})
	held := rig.Hold(t, open(t, "redis://"+front.Addr()), 300, "job", longTTL)

	rig.Eventually(t, "fewer calls than renewals", func() bool {
		before := front.Calls("evalsha")
		require.NoError(t, together(t.Context(), held, (*redlock.Lock).Extend))
		return front.Calls("evalsha")-before < len(held)/2
	})
}

func TestMergingEndsWhenANodeRefusesKeysOfSeveralSlots(t *testing.T) {
	t.Parallel()
	front, node := rig.StartService(t, oneSlot)
	held := rig.Hold(t, open(t, "redis://"+front.Addr()), 300, "job", longTTL)
	rig.Eventually(t, "a merged call", func() bool {
		require.NoError(t, together(t.Context(), held, (*redlock.Lock).Extend))
		return front.CrossSlots() > 0
	})

	refused := front.CrossSlots()
	for range 3 {
		require.NoError(t, together(t.Context(), held, (*redlock.Lock).Extend))
	}
	require.NoError(t, together(t.Context(), held, (*redlock.Lock).Unlock))
	assert.Equal(t, refused, front.CrossSlots())
	rig.Set{node}.AwaitEmpty()
}

func TestManyWaitersAreLookedAfterSlotBySlotWhereANodeWantsThat(t *testing.T) {
	t.Parallel()
	front, node := rig.StartService(t, oneSlot)
	held := rig.Hold(t, open(t, "redis://"+node.Addr()), 100, "job", longTTL)
	c := open(t, "redis://"+front.Addr())
	var waiters errgroup.Group
	for i := range held {
		waiters.Go(func() error { return c.Do(t.Context(), "job"+strconv.Itoa(i), nothing) })
	}

	// While nothing is released, only the script that looks after idle waiters runs MGET.
	rig.Eventually(t, "a look for each waiter", func() bool { return node.Calls("mget") >= len(held) })
	assert.Less(t, front.CrossSlots(), 10, "only those that were on their way when the first was refused")

	require.NoError(t, together(t.Context(), held, (*redlock.Lock).Unlock))
	require.NoError(t, rig.Receive(t, "every waiter's turn", rig.Go(waiters.Wait)))
}

func TestLocksAreKeptBehindAProxyThatPicksAServerByTheFirstKey(t *testing.T) {
	t.Parallel()
	for _, service := range []rig.Service{rig.Envoy, rig.EnvoyWithoutInfo} {
		t.Run(service.Name, func(t *testing.T) {
			t.Parallel()
			servers := rig.Start(t, 4)
			front := rig.NewFront(t, service, servers.Addrs()...)
			held := rig.Hold(t, open(t, "redis://"+front.Addr(), withoutInfo), 300, "job", longTTL)
			for _, server := range servers {
				require.NotEmpty(t, server.Keys())
			}

			for range 3 {
				require.NoError(t, together(t.Context(), held, (*redlock.Lock).Extend))
			}
			held.AssertKept(t)
			require.NoError(t, together(t.Context(), held, (*redlock.Lock).Unlock))
			for _, server := range servers {
				for _, key := range server.Keys() {
					assert.Contains(t, key, ".reign", "only the sighting may stay")
				}
			}
		})
	}
}
