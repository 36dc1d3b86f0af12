// Package record keeps what must be remembered for longer than the horizon, and which a grace
// therefore cannot protect.
//
//  1. A record is written only once it is true, so one node's word for it is enough.
//  2. It has a version, and a node keeps the highest that it has been given. So it can be copied
//     to any node at any time. It is withdrawn by a higher version, never by deleting it.
//  3. Its writer waits for the nodes' replicas to have it.
//  4. Its writer remembers it, and puts it back on each server that begins another reign. That
//     takes less than a grace, and no node says "no record" until its grace is over.
//  5. A reader hears every node, and copies the highest version to those that lack it.
//  6. A version that overrules another is announced, and the other's writer remembers it instead.
//
// So a record is missed only if its writer is gone, and every server that had it has forgotten
// it or is silent.
package record

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/goredlock/go-redlock/internal/errs"
	"github.com/goredlock/go-redlock/internal/node"
	"github.com/goredlock/go-redlock/internal/pause"
	"github.com/goredlock/go-redlock/internal/reign"
	"github.com/goredlock/go-redlock/internal/round"
	"github.com/goredlock/go-redlock/quorum"
	"github.com/goredlock/go-redlock/scripts"
)

// Kind sets records apart in the client's memory, so that a flood of one kind pushes out no other.
type Kind string

// Record is one version of one fact.
type Record struct {
	Kind Kind
	// Key leads to the shard that has it. Item tells apart the records under one key.
	Key  string
	Item int64
	// Covers, unless it is zero, says that the key's records whose End is up to it are no longer needed.
	Covers, End int64
	// Version is zero if there is no such record.
	Version int64
	Note    string
	Expires time.Time
	// Overrules is set if this version undoes one that another client may remember.
	Overrules bool
	// Merge returns a call that stores a record for a time, unless the node has a higher version.
	// With version zero the call changes nothing, and with any other it writes, so that WAIT has
	// something to wait for. The reply is {1, version, note, ms left} of what the node then has.
	Merge func(r Record, life time.Duration) scripts.Call

	// confirmed is when the round left in which a majority stored it. It is zero if none did.
	confirmed time.Time
}

// InKey returns a record that is the whole of a key.
func InKey(kind Kind, key string) Record { return Record{Kind: kind, Key: key, Merge: mergeInKey} }

func mergeInKey(r Record, life time.Duration) scripts.Call {
	return scripts.Merge{Key: r.Key, Version: r.Version, Note: r.Note, Life: life}
}

// Stands reports whether a record that can be withdrawn is in force. Odd versions state it, and
// even ones withdraw it.
func (r Record) Stands() bool { return r.Version%2 == 1 }

// Stated returns the version that puts it in force, which is its own if it stands.
func (r Record) Stated() int64 { return r.Version | 1 }

// Withdrawn returns a higher version, in which it is not in force.
func (r Record) Withdrawn() int64 { return r.Stated() + 1 }

func (r Record) call(now time.Time) scripts.Call {
	return r.Merge(r, max(r.Expires.Sub(now), 0)+time.Millisecond)
}

// highest returns the record, or a higher version that a node replied with.
func (r Record) highest(answers *round.Part, now time.Time) Record {
	for reply := range answers.Replies(quorum.Yes) {
		if version := reply.Fields.Int(0); version > r.Version {
			r.Version, r.Note, r.Expires = version, reply.Fields.Text(1), now.Add(time.Duration(reply.Fields.Int(2))*time.Millisecond)
		}
	}
	return r
}

// Peek returns the highest version that any node has of a record, whatever its reign, and copies nothing.
func (k *Keeper) Peek(ctx context.Context, r Record) (Record, *round.Part, error) {
	r.Version, r.Note = 0, ""
	answers, err := round.LookUp(ctx, k.nodes, r.Key, r.Merge(r, 0))
	return r.highest(answers, k.nodes.Now()), answers, err
}

// Find returns the highest version that any node has of a record, and each node's answer. It fails
// unless a majority answers that is past its grace, but still returns what the others have.
func (k *Keeper) Find(ctx context.Context, r Record, need reign.Need) (Record, *round.Part, error) {
	r, answers, err := k.Peek(ctx, r)
	for i, ballot := range answers.Ballots {
		if reply, _ := answers.Reply(i); ballot.Vote == quorum.Yes && reply.Fields.Int(0) < r.Version {
			k.send(i, r, func(bool) {}) // the next reader tries again
		}
		if ballot.Vote == quorum.Yes {
			answers.Discount(i, need.Bar(&answers.Process(i).Reign, *answers.Sent))
		}
	}
	switch tally := quorum.Count(answers.Ballots); {
	case err != nil:
		return r, answers, err
	case tally.Pending > 0 || !tally.Answered(): // the node that remembers may be one that was not heard
		return r, answers, errs.WithContext(ctx, answers.Explain(errs.ErrNoQuorum))
	default:
		return r, answers, nil
	}
}

// Keep writes a record, and remembers it even if that fails, or else the higher version that it met.
// It returns nil once a majority has it, and their replicas have it too or have had their time.
func (k *Keeper) Keep(ctx context.Context, r Record) error {
	answers, err := round.Ask(ctx, k.nodes, r.Key, r.call(k.nodes.Now()), round.Held{})
	if r.Overrules {
		k.announce(ctx, r)
	}
	k.KeepWritten(ctx, r.highest(answers, k.nodes.Now()), answers)
	pause.Signal(k.kept)
	return err
}

// KeepWritten is the rest of Keep, for a record that a round has written.
func (k *Keeper) KeepWritten(ctx context.Context, r Record, written *round.Part) {
	k.Remember(r, written)
	replicated := make(chan struct{})
	k.Replicate(written, r.call(k.nodes.Now()), func() { close(replicated) })
	select {
	case <-replicated:
	case <-ctx.Done():
	}
}

// Replicate calls then once the replicas of the nodes that said yes have all that those nodes have,
// or after the node time-out. write is a call about the round's key that writes, and is harmless.
func (k *Keeper) Replicate(written *round.Part, write scripts.Call, then func()) {
	var servers []*node.Server
	for i, ballot := range written.Ballots {
		if ballot.Vote == quorum.Yes && written.Process(i).InStep > 0 && k.keeps() {
			servers = append(servers, k.nodes.Nodes[i].For(written.Key))
		}
	}
	if servers == nil {
		then()
		return
	}
	then = sync.OnceFunc(then)
	overdue := time.AfterFunc(k.nodes.Timeout, then)
	var done atomic.Int32
	for _, s := range servers {
		s.AwaitReplicas(written.Key, write, func() {
			if int(done.Add(1)) == len(servers) {
				overdue.Stop()
				then()
			}
		})
	}
}
