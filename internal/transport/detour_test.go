package transport

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/internal/cluster"
	"github.com/goredlock/go-redlock/scripts"
)

// serverError is an error that a server sent.
type serverError string

func (e serverError) Error() string { return string(e) }
func (serverError) RedisError()     {}

// firstOfTwoShards is a connection to shard 0, which owns the key "k". It never dials.
func firstOfTwoShards() *conn {
	e := new(endpoint)
	e.surveying.Store(true)
	e.Map = cluster.NewMap(cluster.Shard{Primary: "host:1", Members: []string{"host:1"}}, time.Now())
	e.Install([]cluster.Range{
		{First: 0, Last: cluster.Slot("k"), Members: []string{"host:1"}},
		{First: cluster.Slot("k") + 1, Last: cluster.Slots - 1, Members: []string{"host:2"}},
	}, time.Now())
	return &conn{endpoint: e}
}

func TestWhereACommandGoesAfterAnError(t *testing.T) {
	const tryAgain, stopped = serverError("TRYAGAIN later"), serverError("ERR Script attempted to access a non local key")
	const rehashing = serverError("ERR Unable to execute command 'del' in script because undeclared keys were accessed during rehashing of the slot")
	for name, c := range map[string]struct {
		call         scripts.Call
		before       Detour
		err          error
		want         *Detour
		shard, owner int
	}{
		"MOVED corrects the map":          {err: serverError("MOVED 1 host:2"), want: &Detour{}, shard: 1, owner: 1},
		"MOVED may leave out the host":    {err: serverError("MOVED 1 :2"), want: &Detour{}, shard: 1, owner: 1},
		"MOVED may name a new shard":      {err: serverError("MOVED 1 host:3"), want: &Detour{}, shard: 2, owner: 2},
		"MOVED ends the asking":           {before: Detour{Asking: true, Narrow: true}, err: serverError("MOVED 1 host:2"), want: &Detour{Narrow: true}, shard: 1, owner: 1},
		"ASK leaves the map":              {err: serverError("ASK 1 host:2"), want: &Detour{Asking: true}, shard: 1},
		"TRYAGAIN narrows, at the owner":  {before: Detour{Asking: true}, err: tryAgain, want: &Detour{Narrow: true}},
		"a stopped script narrows":        {err: stopped, want: &Detour{Narrow: true, begun: true}},
		"in the words of Redis 7.4 too":   {err: rehashing, want: &Detour{Narrow: true, begun: true}},
		"a call is narrowed only once":    {before: Detour{Narrow: true}, err: tryAgain},
		"some calls cannot be narrowed":   {call: scripts.Fence{}, err: tryAgain},
		"CLUSTERDOWN is the answer":       {err: serverError("CLUSTERDOWN The cluster is down")},
		"only a server can stop a script": {err: errors.New("non local key")},
	} {
		conn, results := firstOfTwoShards(), []Result{{Err: c.err, Unapplied: stopsBeforeAWrite(c.err)}}
		command := Command{Key: "k", Call: c.call, Detour: c.before}
		if c.call == nil {
			command.Call = scripts.Release{{Key: "k"}}
		}
		conn.redirect(t.Context(), []Command{command}, results)

		assert.Equal(t, Result{Err: c.err, Unapplied: stopsBeforeAWrite(c.err), Detour: c.want, Shard: c.shard}, results[0], name)
		assert.Equal(t, c.owner, conn.Route("k"), name)
	}
}

func TestAReleaseThatWasStoppedPartOfTheWayAndFindsNothingLeftHasSucceeded(t *testing.T) {
	refused := Result{Reply: scripts.Reply{Status: scripts.Refused}}
	results := []Result{refused, refused, refused}
	firstOfTwoShards().redirect(t.Context(), []Command{
		{Frees: true, Detour: Detour{begun: true}}, {Frees: true}, {Detour: Detour{begun: true}},
	}, results)
	assert.Equal(t, []Result{{Reply: scripts.Reply{Status: scripts.Granted}}, refused, refused}, results)
}

func TestAShardThatOwnsNoSlotPassesItsCommandsOn(t *testing.T) {
	conn, results := firstOfTwoShards(), make([]Result, 1)
	conn.Install([]cluster.Range{{First: 0, Last: cluster.Slots - 1, Members: []string{"host:2"}}}, time.Now())
	require.NoError(t, conn.passOn(t.Context(), []Command{{Key: "k", Detour: Detour{Narrow: true}}}, results))

	assert.Equal(t, 1, results[0].Shard)
	assert.Equal(t, &Detour{Narrow: true}, results[0].Detour)
	assert.ErrorContains(t, results[0].Err, "no shard serves slot", "the answer if the detours run out")
}
