package node

import (
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/internal/transport"
	"github.com/goredlock/go-redlock/quorum"
)

const errMoved = replyError("MOVED")

// twoShards is an endpoint whose map gives every key to the first.
type twoShards struct {
	*fakeServer
	second *fakeServer
}

func (s twoShards) Connect(shard int, gate transport.Gate) transport.Conn {
	return []*fakeServer{s.fakeServer, s.second}[shard].Connect(shard, gate)
}

// withShards is withNode for a Cluster. The fixture's server is the first shard.
func withShards(t *testing.T, test func(t *testing.T, f fixture, second *fakeServer)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		shards := twoShards{newFake("first", near), newFake("second", near)}
		set := NewSet([]transport.Endpoint{shards}, Config{Timeout: timeout, Now: time.Now, Log: slog.New(slog.DiscardHandler)})
		defer set.Close(time.Second)
		pass(near)
		test(t, fixture{fakeServer: shards.fakeServer, node: set.Nodes[0]}, shards.second)
	})
}

func detourTo(shard int, detour transport.Detour) transport.Result {
	return transport.Result{Err: errMoved, Unapplied: true, Shard: shard, Detour: &detour}
}

func TestADetourIsAnsweredOnceByTheShardThatItLeadsTo(t *testing.T) {
	withShards(t, func(t *testing.T, f fixture, second *fakeServer) {
		detour, arrived := transport.Detour{Asking: true, Narrow: true}, make(chan transport.Detour, maxDetours)
		f.replyWith(detourTo(1, detour))
		second.reply = func(c transport.Command) transport.Result {
			arrived <- c.Detour
			return granted
		}
		c := newCall(Acquire, "k", "acquire")
		answer := f.ask(c)

		require.Equal(t, quorum.Yes, c.vote(t))
		assert.Equal(t, "second", answer.Process.Process)
		assert.Equal(t, detour, <-arrived)
		assert.False(t, c.Trail.Storing(0))
	})
}

func TestADetourLeavesTheRestOfItsBatchAlone(t *testing.T) {
	withShards(t, func(t *testing.T, f fixture, second *fakeServer) {
		f.with(func() {
			f.reply = func(c transport.Command) transport.Result {
				if c.Key == "moved" {
					return detourTo(1, transport.Detour{})
				}
				return granted
			}
		})
		f.occupy()
		moved, stays := f.send(newCall(Acquire, "moved", "moved")), f.send(newCall(Acquire, "stays", "stays"))
		pass(far)

		assert.Equal(t, quorum.Yes, moved.vote(t))
		assert.Equal(t, quorum.Yes, stays.vote(t))
		assert.Equal(t, []string{"moved", "stays"}, f.takeLabels())
		assert.Equal(t, []string{"moved"}, second.takeLabels())
	})
}

func TestDetoursInACircleEndAsUnknown(t *testing.T) {
	withShards(t, func(t *testing.T, f fixture, second *fakeServer) {
		f.replyWith(detourTo(1, transport.Detour{}))
		second.replyWith(detourTo(0, transport.Detour{}))
		c := f.send(newCall(Acquire, "k", "acquire"))
		pass(far)

		require.Equal(t, quorum.Unknown, c.vote(t))
		assert.ErrorIs(t, c.heard()[0].Err, errMoved)
		assert.Len(t, append(f.takeLabels(), second.takeLabels()...), 1+maxDetours)
	})
}

func TestAReleaseFollowsItsAcquireOnADetourAndIsSentOnce(t *testing.T) {
	withShards(t, func(t *testing.T, f fixture, second *fakeServer) {
		f.replyWith(detourTo(1, transport.Detour{Asking: true}))
		release := f.send(newCall(Release, "k", "release").on(f.hold("k")))
		pass(time.Minute)

		assert.Equal(t, quorum.Yes, release.vote(t))
		assert.Equal(t, []string{"release"}, f.takeLabels(), "a detour is no failure, so nothing is owed")
		assert.Equal(t, []string{"acquire", "release"}, second.takeLabels())
	})
}

func TestADetourToAShardThatIsDownLeavesTheFirstUp(t *testing.T) {
	withShards(t, func(t *testing.T, f fixture, second *fakeServer) {
		f.replyWith(detourTo(1, transport.Detour{}))
		second.failWith(errNetwork)

		assert.ErrorIs(t, f.ask(newCall(Acquire, "k", "acquire")).Err, errNetwork)
		assert.True(t, f.node.Shard(0).Up())
		assert.False(t, f.node.Shard(1).Up())
	})
}
