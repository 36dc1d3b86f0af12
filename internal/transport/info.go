package transport

import (
	"strconv"
	"strings"
	"time"
)

// Info is what one Redis process said about itself. It never changes once it is handed out.
// Whatever INFO left out, or all of it where INFO is denied, has its zero value.
type Info struct {
	ID      string // its run_id
	Version string
	// Uptime is in whole seconds, and can be up to one too high or too low.
	Uptime    time.Duration
	HasUptime bool

	Replica  bool
	Replicas int  // that are connected to it
	Cluster  bool // it is a member of one
	Sentinel bool // it watches a group, and has no data
	// Standalone is set if it says that it is one plain server.
	Standalone bool
	// Stray is set if other processes answer for the node's other keys, and we cannot tell
	// which is whose.
	Stray bool
	// Heir is set if its shard has appeared while we watched, and serves slots that were another's.
	Heir bool
	// Pastless is set by redlocktest's nodes after Restart, which promises that there is no grace.
	Pastless bool
	// Promotion is empty unless this primary was once a replica. It differs for each promotion.
	Promotion string
	// PromotedBy is a time by which that is sure to have happened.
	PromotedBy time.Time
	// SettledBy is a time since which no replica has attached to it, and it has been the primary.
	// It is zero unless the client asks for acknowledgements.
	SettledBy time.Time
	epoch     string // changes with either

	HasMaxMemory bool
	// Evicts is set if the server may drop a lock to make room.
	Evicts bool
	// Full is set if it refuses new locks for want of memory.
	Full bool
	// Clock is its time in microseconds, or zero if that is unknown.
	Clock int64
	// Seen is when all this arrived.
	Seen time.Time
}

// Replicated reports whether the server is, or has been, one of a group.
func (i *Info) Replicated() bool { return i.Replica || i.Replicas > 0 || i.Promotion != "" }

// parseInfo reads the replies to INFO and TIME.
func parseInfo(text string, clock int64, seen time.Time) *Info {
	uptime, err := strconv.ParseInt(infoField(text, "uptime_in_seconds"), 10, 64)
	// Zero if it is missing, as if there were none, or no limit.
	replicas, _ := strconv.Atoi(infoField(text, "connected_slaves"))
	limit, limitErr := strconv.ParseUint(infoField(text, "maxmemory"), 10, 64)
	used, _ := strconv.ParseUint(infoField(text, "used_memory"), 10, 64)
	policy := infoField(text, "maxmemory_policy")
	evicts := policy != "noeviction"
	info := &Info{
		ID:        infoField(text, "run_id"),
		Version:   infoField(text, "redis_version"),
		Uptime:    time.Duration(max(uptime, 0)) * time.Second, // below zero after the server's clock was set back
		HasUptime: err == nil,
		Replica:   infoField(text, "role") == "slave",
		Replicas:  replicas,
		Cluster:   infoField(text, "cluster_enabled") == "1",
		Pastless:  infoField(text, "redlocktest_pastless") == "1",
		epoch:     epochOf(text, text),
		Evicts:    limit > 0 && evicts,
		Full:      limit > 0 && !evicts && used >= limit,
		Clock:     clock,
		Seen:      seen,
	}
	info.Sentinel = infoField(text, "redis_mode") == "sentinel" || infoField(text, "server_mode") == "sentinel"
	info.Standalone = !info.Cluster && (infoField(text, "redis_mode") == "standalone" || infoField(text, "server_mode") == "standalone")
	// A managed service has a limit even where its proxy does not tell it.
	info.HasMaxMemory = limitErr == nil
	if !info.HasMaxMemory && policy != "" {
		info.Evicts = evicts
	}
	// Valkey gives a fixed redis_version for the sake of old clients.
	if valkey := infoField(text, "valkey_version"); valkey != "" {
		info.Version = "valkey " + valkey
	}
	// A promotion moves the ID of the replicated history to master_replid2, and starts a new one.
	if !info.Replica && strings.Trim(infoField(text, "master_replid2"), "0") != "" {
		info.Promotion = infoField(text, "master_replid")
	}
	return info
}

// epochOf returns a string that changes when a process changes its role or a replica attaches
// to it, given two sections of INFO. It is empty if they do not tell.
func epochOf(replication, stats string) string {
	history, full, partial := infoField(replication, "master_replid"), infoField(stats, "sync_full"), infoField(stats, "sync_partial_ok")
	if history == "" || full == "" || partial == "" {
		return ""
	}
	return strings.Join([]string{infoField(replication, "role"), history, full, partial}, ":")
}

func infoField(text, name string) string {
	_, rest, _ := strings.Cut(text, "\n"+name+":")
	value, _, _ := strings.Cut(rest, "\n")
	return strings.Clone(strings.TrimSpace(value)) // not to keep all of text
}
