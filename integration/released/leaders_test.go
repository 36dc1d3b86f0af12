//go:build unix

package released

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock/election"
)

// states returns what the driver's watch answers when it has seen these.
func states(seen ...election.State) string { return fmt.Sprint(seen) }

// elect makes p the leader, with a label.
func (p *process) elect(t *testing.T, name, label string, options ...string) election.State {
	t.Helper()
	term := number(t, p.must(t, append([]string{"lead", name, "label=" + label}, options...)...))
	p.settle(t, name)
	return election.State{Label: label, Term: term}
}

// awaitFollower returns the channel on which a follower listens, once it does so on every node.
func awaitFollower(t *testing.T, nodes rig.Set) (channel string) {
	t.Helper()
	for _, node := range nodes {
		rig.Eventually(t, "a follower on "+node.Addr(), func() bool { return len(node.Channels()) == 1 })
	}
	return nodes[0].Channels()[0]
}

func TestALeaderIsKnownToTheOtherVersionAndSucceededByIt(t *testing.T) {
	bothWays(t, func(t *testing.T, _ rig.Set, a, b *process) {
		first := a.elect(t, "throne", "a", "ttl="+shortTTL.String())
		assert.Equal(t, "a", b.must(t, "leader", "throne"))
		a.kill()
		assert.Greater(t, b.elect(t, "throne", "b").Term, first.Term)
	}, pair{oldest, today})
}

func TestTheStartAndEndOfATermAreReadByTheOtherVersion(t *testing.T) {
	onOneNode(t, func(t *testing.T, nodes rig.Set, a, b *process) {
		// In the second round, b writes over a term that a has recorded.
		for _, order := range [][2]*process{{a, b}, {b, a}} {
			leader, follower := order[0], order[1]
			elected := leader.elect(t, "throne", "web:1")
			value := nodes.AwaitHeld("throne")
			nodes.Do("del", "throne{throne}:fence~redlock") // or the release would guess the term from it
			assert.Equal(t, states(elected), follower.must(t, "watch", "throne", "1"))

			leader.must(t, "stop", "throne")
			leader.settle(t, "throne")
			nodes.Do("set", "throne", value, "px", 60_000) // as if the release of the lock had been lost
			rig.Eventually(t, "the term to be seen as ended", func() bool {
				return follower.must(t, "watch", "throne", "1") == states(election.State{})
			})
			nodes.Do("del", "throne")
		}
	})
}

func TestAFollowerSeesTheOtherVersionsLeaderDie(t *testing.T) {
	onOneNode(t, func(t *testing.T, nodes rig.Set, a, b *process) {
		elected := a.elect(t, "throne", "a", "ttl="+shortTTL.String())
		seen := b.send("watch", "throne", "2")
		awaitFollower(t, nodes)
		a.kill()
		assert.Equal(t, reply{"ok", states(elected, election.State{})}, rig.Receive(t, "the leader to go", seen))
	})
}

// A follower also polls, so it would see the leader even without a message.
func TestALeaderPublishesWhereTheOtherVersionsFollowerListens(t *testing.T) {
	onOneNode(t, func(t *testing.T, nodes rig.Set, a, b *process) {
		b.send("watch", "throne", "100")
		listener := nodes[0].Admin.Subscribe(t.Context(), awaitFollower(t, nodes))
		defer func() { assert.NoError(t, listener.Close()) }()
		_, err := listener.Receive(t.Context())
		require.NoError(t, err)
		messages := listener.Channel()

		a.elect(t, "throne", "a")
		assert.Equal(t, "look", rig.Receive(t, "news of the election", messages).Payload)
		a.must(t, "stop", "throne")
		assert.Equal(t, "look", rig.Receive(t, "news of the resignation", messages).Payload)
	})
}
