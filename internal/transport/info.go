package transport

import (
	"strconv"
	"strings"
	"time"
)

// Info is what one Redis process said about itself. It never changes.
type Info struct {
	// ID is the process's run_id. Where INFO is denied it is empty, and so is
	// everything else that INFO would have told.
	ID      string
	Version string
	// Uptime is in whole seconds, and can be up to one too high or too low.
	Uptime  time.Duration
	Replica bool
	// Evicts is set if the server may drop a lock to make room.
	Evicts bool
	// Full is set if it refuses new locks for want of memory.
	Full bool
	// Shard is set if other processes answer for the node's other keys.
	Shard bool
	// Clock is its time in microseconds, or zero if that is unknown.
	Clock int64
	// Seen is when all this arrived.
	Seen time.Time
}

// parseInfo reads the replies to INFO and TIME.
func parseInfo(text string, clock int64, seen time.Time) *Info {
	uptime, err := strconv.ParseInt(infoField(text, "uptime_in_seconds"), 10, 64)
	id := infoField(text, "run_id")
	if err != nil || id == "" {
		return &Info{Clock: clock, Seen: seen}
	}
	// Valkey gives a fixed redis_version for the sake of old clients.
	version := infoField(text, "redis_version")
	if valkey := infoField(text, "valkey_version"); valkey != "" {
		version = "valkey " + valkey
	}
	// Zero if it is missing, as if there were no limit.
	limit, _ := strconv.ParseUint(infoField(text, "maxmemory"), 10, 64)
	used, _ := strconv.ParseUint(infoField(text, "used_memory"), 10, 64)
	evicts := infoField(text, "maxmemory_policy") != "noeviction"
	return &Info{
		ID:      id,
		Version: version,
		Uptime:  time.Duration(max(uptime, 0)) * time.Second, // below zero after the server's clock was set back
		Replica: infoField(text, "role") == "slave",
		Evicts:  limit > 0 && evicts,
		Full:    limit > 0 && !evicts && used >= limit,
		Clock:   clock,
		Seen:    seen,
	}
}

func infoField(text, name string) string {
	_, rest, _ := strings.Cut(text, "\n"+name+":")
	value, _, _ := strings.Cut(rest, "\n")
	return strings.Clone(strings.TrimSpace(value)) // not to keep all of text
}
