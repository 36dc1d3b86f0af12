// Package transport is the only code that sends commands through go-redis. It puts a
// batch on the wire in order, and says which server process gave each reply.
//
// It counts no votes and keeps no queue. Package node does, over the interfaces here.
package transport

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/goredlock/go-redlock/scripts"
)

// Endpoint is the way to one configured node: a plain server, a Sentinel group or a Cluster.
type Endpoint interface {
	// Name is the node's address, without credentials.
	Name() string
	// Route returns the number of the shard that owns a key, as far as is known. Whatever is
	// not a Cluster has the one shard 0. A shard keeps its number through a failover.
	Route(key string) int
	// Shards returns those that own keys.
	Shards() []int
	// Discover brings those up to date.
	Discover(ctx context.Context) error
	// Primary returns the address of a shard's primary. It is empty unless a map of slots gave one.
	Primary(shard int) string
	// KeyOn returns a key of the shard's that starts with the prefix and ends with suffix. A
	// prefix with a hash tag allows that for one shard only: check it with Route.
	KeyOn(shard int, suffix string) string
	// MixesKeys reports whether one call to a server of the node may have the keys of several locks.
	MixesKeys(to *Info) bool
	// OwnerLearned returns when the client learned which shard owns a key. It is zero unless
	// the key could have come from another.
	OwnerLearned(key string) time.Time
	// Recall renews a hold on a primary that has been replaced. It does not block, and calls done
	// within a bounded time.
	Recall(former *Info, hold scripts.Hold, done func(kept bool))
	// ReportFailure has a Cluster searched for a shard's new primary, until the shard answers again.
	ReportFailure(shard int)
	// Connect does no I/O. The connection is made when it is first used. gate may be nil.
	Connect(shard int, gate Gate) Conn
	// Subscribe returns a subscription that has no channels yet.
	Subscribe(ctx context.Context, shard int) Subscription
	// Scan returns the keys that match.
	Scan(ctx context.Context, match Match) ([]string, error)
	// Close closes the clients that the endpoint owns.
	Close() error
}

// Gate is how a Conn consults its user during an exchange.
type Gate interface {
	// Screen is called when a batch is about to leave for a server, and may change its commands.
	Screen(to *Info)
	// Untimed calls wait, whose time does not count against the server. It must be bounded.
	Untimed(wait func())
}

type openGate struct{}

func (openGate) Screen(*Info)        {}
func (openGate) Untimed(wait func()) { wait() }

// Conn carries one batch at a time.
type Conn interface {
	// Exchange runs a batch in order, and fills in one result for each command. An empty
	// batch asks the server afresh who it is. The Info is nil if no server answered.
	//
	// After an error, any of the commands may have run, or may run yet, unless it is [Unsent].
	Exchange(ctx context.Context, batch []Command, results []Result) (*Info, error)
	Close()
}

// Command is one thing for a server to do.
type Command struct {
	Key  string
	Call scripts.Call
	// Args, if set, is what to try first: a SET NX in place of Call, or else Call's own
	// command, made once for all nodes.
	Args []any
	// Frees marks a release. One that is repeated and finds nothing left has succeeded.
	Frees bool
	Assurances
	Detour
	// Barred, if set, is the command's result, and it is not sent.
	Barred error
}

// Assurances is what an exchange is to make sure of, besides a command's reply.
type Assurances struct {
	// Dated has the result show any eviction up to the command.
	Dated bool
	// Counted marks a command on whose yes a lock may rely. It is dated too, and its result is an
	// error unless enough replicas acknowledge it.
	Counted bool
	// Replicated has the exchange last until the replicas that are in step have the command's
	// write, or have had their time. It is no error if they do not.
	Replicated bool
}

func (a Assurances) with(b Assurances) Assurances {
	return Assurances{a.Dated || b.Dated, a.Counted || b.Counted, a.Replicated || b.Replicated}
}

// Plain returns the Args of a SET NX. It takes pointers, as each string would cost an
// allocation to become an interface value.
func Plain(key, value *string, life time.Duration) []any {
	set := &struct {
		args   [6]any
		millis int64
	}{millis: life.Milliseconds()}
	set.args = [...]any{"set", key, value, "nx", "px", &set.millis}
	return set.args[:]
}

// isPlain reports whether a command's Args are a SET NX.
func isPlain(args []any) bool { return len(args) > 0 && args[0] == "set" }

// Result is what came of a Command.
type Result struct {
	Reply scripts.Reply
	Err   error
	// From is the process that answered, if that is known.
	From *Info
	// Unapplied is set if the command failed, and is sure to have changed nothing.
	Unapplied bool
	// Barred is set if Err is the gate's.
	Barred bool
	// Detour, if set, asks for the command to be sent again, to Shard.
	Detour *Detour
	Shard  int
}

// Unsent is the error of an exchange that got no connection, so that none of its commands can have run.
type Unsent struct{ Err error }

func (u Unsent) Error() string { return u.Err.Error() }

func (u Unsent) Unwrap() error { return u.Err }

// ErrReplica is the error for whatever is asked of a replica.
var ErrReplica = errors.New("is a replica, which has no vote")

// Refused reports whether err is a server's own word, and so is likely to be repeated.
func Refused(err error) bool { return isReply(err) || errors.Is(err, ErrReplica) }

// Denied reports whether err is an ACL's.
func Denied(err error) bool { return redis.HasErrorPrefix(err, "NOPERM") }

// DeniesKey reports whether err says that an ACL allows a command, but not on that key.
func DeniesKey(err error) bool {
	return Denied(err) && strings.Contains(err.Error(), "permissions to access")
}

// IsCrossSlot reports whether a node has refused a call for having keys in several slots.
func IsCrossSlot(err error) bool {
	return err != nil && redis.HasErrorPrefix(err, "CROSSSLOT") // which allocates even for nil
}

// isReply reports whether err is the server's answer, and not the network's.
func isReply(err error) bool {
	_, ok := errors.AsType[redis.Error](err)
	return ok
}
