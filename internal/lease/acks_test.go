package lease_test

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2/server"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/internal/errs"
)

const (
	unsettled = "has a replica that has just connected"
	tooFew    = "only 0 of the 1 replicas"
)

// replica makes a node answer INFO and WAIT as a primary with one replica does.
type replica struct {
	attachments atomic.Int64
	lagging     atomic.Bool
	// attachesInWait has it attach again between a write and its acknowledgement.
	attachesInWait atomic.Bool
}

func (r *replica) answer(peer *server.Peer, command string, _ ...string) bool {
	switch {
	case command == "INFO":
		peer.WriteBulk(fmt.Sprintf("#\r\nrun_id:a\r\nuptime_in_seconds:%d\r\nrole:master\r\nconnected_slaves:1\r\n"+
			"master_replid:b\r\nmaster_replid2:0\r\nsync_full:1\r\nsync_partial_ok:%d\r\n", time.Now().Unix(), r.attachments.Load()))
	case command != "WAIT":
		return false
	case r.lagging.Load():
		peer.WriteInt(0)
	default:
		if r.attachesInWait.Swap(false) {
			r.attachments.Add(1)
		}
		peer.WriteInt(1)
	}
	return true
}

// replicated returns a client that needs one acknowledgement, of a node that is ready to grant.
func (f *fixture) replicated() (client, *replica) {
	r := new(replica)
	f.nodes[0].Miniredis().Server().SetPreHook(r.answer)
	f.acks = 1
	c := f.clientOfOne()
	time.Sleep(grace)
	return c, r
}

func TestAYesWithTooFewAcksIsUnknown(t *testing.T) {
	bubble(t, func(f *fixture) {
		c, replica := f.replicated()
		replica.lagging.Store(true)
		_, err := c.Acquire(f.Context(), request())
		require.ErrorIs(f, err, errs.ErrNoQuorum)
		require.ErrorContains(f, err, tooFew)

		replica.lagging.Store(false)
		l := f.holdOn(c, unwatched()) // so the write that was not acknowledged has been undone
		replica.lagging.Store(true)
		assert.NoError(f, l.Release(f.Context()), "a release needs none")
	})
}

func TestAChangedEpochVoidsAGrant(t *testing.T) {
	bubble(t, func(f *fixture) {
		c, replica := f.replicated()
		other := request()
		other.Names = []string{"other"}
		require.NoError(f, f.attempt(c, other)) // loads the script, so that the next write is sent once

		replica.attachesInWait.Store(true)
		assert.ErrorContains(f, f.attempt(c, request()), unsettled)
		assert.True(f, f.nodes[0].Miniredis().Exists("a"), "the server did say yes")
	})
}

func TestAPrimaryHasAGraceAgainWhenAReplicaAttaches(t *testing.T) {
	bubble(t, func(f *fixture) {
		c, replica := f.replicated()
		replica.attachments.Add(1)
		require.ErrorContains(f, f.attempt(c, request()), unsettled)
		time.Sleep(grace - time.Millisecond)
		require.ErrorContains(f, f.attempt(c, request()), unsettled)
		time.Sleep(time.Millisecond)
		assert.NoError(f, f.attempt(c, request()))
	})
}

func TestARenewalNeedsAcksButNoAge(t *testing.T) {
	bubble(t, func(f *fixture) {
		c, replica := f.replicated()
		l := f.holdOn(c, unwatched())
		replica.attachments.Add(1)
		require.NoError(f, l.Extend(f.Context()))

		replica.lagging.Store(true)
		assert.ErrorContains(f, l.Extend(f.Context()), tooFew)
		assert.NoError(f, l.Err(), "it is no refusal")
	})
}

func TestASingleAttemptDoesNotWaitForAReplicaThatItSawAttach(t *testing.T) {
	bubble(t, func(f *fixture) {
		c, replica := f.replicated()
		require.NoError(f, f.holdOn(c, unwatched()).Release(f.Context()))
		replica.attachments.Add(1)
		_, err := c.Acquire(f.Context(), request())
		assert.ErrorContains(f, err, unsettled)
	})
}
