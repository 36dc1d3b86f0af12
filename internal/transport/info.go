package transport

import (
	"cmp"
	"errors"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/goredlock/go-redlock/internal/reign"
)

var (
	errNoInfo    = errors.New("it denies INFO, so a restart or a failover would go unnoticed: allow +info")
	errNoProcess = errors.New("its INFO does not name its process, so a restart or a failover would go unnoticed: use a server that gives a run_id")
	errNoCount   = errors.New("it can evict keys, and its INFO does not count them: set maxmemory-policy noeviction")
)

// Info is what one Redis process said about itself, and what follows from that. It never changes
// once it is handed out. Whatever INFO left out, or all of it where INFO is denied, has its zero value.
type Info struct {
	reign.Report
	Reign   reign.Reign
	Version string

	Replica  bool
	Replicas int  // that are connected to it
	InStep   int  // those of them that are online and have lately acknowledged
	Cluster  bool // it is a member of one
	Sentinel bool // it watches a group, and has no data
	// Standalone is set if it says that it is one plain server.
	Standalone bool
	// MultiPrimary is set if it takes writes beside a peer, as an active replica of KeyDB does.
	MultiPrimary bool

	// BehindAddress is set if only a new connection can tell whether it is still the primary.
	BehindAddress bool

	// NoLog is set if it says that it keeps no append-only file.
	NoLog bool

	HasMaxMemory bool
	// Evicts is set if the server may drop a lock to make room.
	Evicts bool
	// Full is set if it refuses new locks for want of memory.
	Full bool

	showsPolicy bool // or its limit, from which Evicts follows

	shard     int
	turn      uint64   // see turns
	followers []string // the addresses of a promoted server's replicas
}

// InGroup reports whether the server has replicas, is one, or was promoted from one.
func (i *Info) InGroup() bool { return i.Replica || i.Replicas > 0 || i.Promotion != "" }

// SameReign reports whether two readings are of one reign.
func (i *Info) SameReign(other *Info) bool {
	return i.shard == other.shard && i.Reign.Number == other.Reign.Number && i.Process == other.Process
}

// parseInfo reads the replies to INFO and TIME, which were asked for and seen at the given times.
func parseInfo(text string, clock int64, asked, seen time.Time) *Info {
	field := func(name string) string { return infoField(text, name) }
	// Zero if it is missing, as if there were none, or no limit.
	number := func(name string) int64 {
		n, _ := strconv.ParseInt(field(name), 10, 64)
		return n
	}
	role, limit := field("role"), number("maxmemory")
	info := &Info{
		Version:      field("redis_version"),
		Replica:      role == "slave",
		MultiPrimary: role == "active-replica",
		Replicas:     int(number("connected_slaves")),
		Cluster:      field("cluster_enabled") == "1",
		Sentinel:     field("redis_mode") == "sentinel" || field("server_mode") == "sentinel",
		HasMaxMemory: field("maxmemory") != "",
		NoLog:        field("aof_enabled") == "0",
	}
	info.Standalone = !info.Cluster && (field("redis_mode") == "standalone" || field("server_mode") == "standalone")
	// Valkey gives a fixed redis_version for the sake of old clients.
	if valkey := field("valkey_version"); valkey != "" {
		info.Version = "valkey " + valkey
	}
	info.Evicts, info.showsPolicy = canEvict(text), info.HasMaxMemory || field("maxmemory_policy") != ""
	info.Full = limit > 0 && !info.Evicts && number("used_memory")-number("mem_not_counted_for_evict") >= limit

	info.Clock, info.Asked, info.Seen = clock, asked, seen
	info.Process = cmp.Or(unlessZeros(field("run_id")), unlessZeros(field("master_replid")))
	info.Uptime = time.Duration(max(number("uptime_in_seconds"), 0)) * time.Second // below zero after the server's clock was set back
	info.HasUptime = field("uptime_in_seconds") != ""
	info.Evicted, info.Epoch = field("evicted_keys"), epochOf(text, text)
	// A promotion moves the ID of the replicated history to master_replid2, and starts a new one.
	info.HidesPromotion = field("master_replid2") == ""
	info.History, info.EarlierHistory = field("master_replid"), unlessZeros(field("master_replid2"))
	online, inStep := followersOf(text, info.Replicas)
	if info.InStep = inStep; !info.Replica && info.EarlierHistory != "" {
		info.Promotion, info.followers = info.History, online
	}
	info.Replicated = info.InGroup() || info.HidesPromotion ||
		number("repl_backlog_active")+number("sync_full")+number("sync_partial_ok") > 0
	switch {
	case text == "":
		info.Undatable = errNoInfo
	case info.Process == "":
		info.Undatable = errNoProcess
	case info.Evicts && info.Evicted == "":
		info.Undatable = errNoCount
	}
	return info
}

// canEvict reads the section on memory. A managed service has a limit even where its proxy does not tell it.
func canEvict(text string) bool {
	policy, limit := infoField(text, "maxmemory_policy"), infoField(text, "maxmemory")
	bytes, _ := strconv.ParseInt(limit, 10, 64)
	return policy != "noeviction" && (bytes > 0 || (limit == "" && policy != ""))
}

// unlessZeros returns an ID, or nothing for one that is only a placeholder.
func unlessZeros(id string) string {
	if strings.Trim(id, "0") == "" {
		return ""
	}
	return id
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

// followersOf returns the addresses of the replicas that INFO lists as online, and counts those that
// are worth waiting for. A replica acknowledges every second, so one with a greater lag has stalled.
func followersOf(text string, replicas int) (addrs []string, inStep int) {
	for i := range replicas {
		fields := make(map[string]string)
		for field := range strings.SplitSeq(infoField(text, "slave"+strconv.Itoa(i)), ",") {
			name, value, _ := strings.Cut(field, "=")
			fields[name] = value
		}
		if fields["state"] == "online" {
			addrs = append(addrs, net.JoinHostPort(fields["ip"], fields["port"]))
		}
		// A service may count its replicas without listing them.
		if lag, _ := strconv.Atoi(fields["lag"]); lag <= 1 && (fields["state"] == "online" || fields["state"] == "") {
			inStep++
		}
	}
	return addrs, inStep
}

func infoField(text, name string) string {
	_, rest, _ := strings.Cut(text, "\n"+name+":")
	value, _, _ := strings.Cut(rest, "\n")
	return strings.Clone(strings.TrimSpace(value)) // not to keep all of text
}
