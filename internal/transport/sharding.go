package transport

import (
	"context"
	"slices"

	"github.com/redis/go-redis/v9"
)

// INFO does not always tell that a node spreads its keys over several servers: an ACL may deny
// it, and a service that shards behind one address may call itself a plain server. So a node's
// refusals count as evidence too.

// MixesKeys takes nothing on trust, as a proxy may send a call to the server of its first key
// and check no other. The other locks would then seem to be lost.
func (e *endpoint) MixesKeys(to *Info) bool {
	return to.Standalone && !e.refusedSlots.Load()
}

// noteRefusal remembers that the node takes only keys of one slot, if err says so.
func (e *endpoint) noteRefusal(err error) {
	if IsCrossSlot(err) {
		e.refusedSlots.Store(true)
	}
}

// noticeCluster asks for the map of slots when a reply first shows that the node is a Cluster.
func (e *endpoint) noticeCluster(ctx context.Context, results []Result) {
	fromCluster := func(r Result) bool {
		return r.Err != nil && (redis.HasErrorPrefix(r.Err, "MOVED ") || redis.HasErrorPrefix(r.Err, "ASK ") || redis.IsClusterDownError(r.Err))
	}
	if slices.ContainsFunc(results, fromCluster) && !e.shards.isCluster() {
		_ = e.shards.update(ctx) // where that is denied, redirections fill in the map
	}
}

// IsCrossSlot reports whether a node has refused a call for having keys in several slots.
func IsCrossSlot(err error) bool {
	return err != nil && redis.HasErrorPrefix(err, "CROSSSLOT") // which allocates even for nil
}
