package node

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// Server is what one Redis process said about itself. It never changes.
type Server struct {
	// ID is the process's run_id. It is empty where INFO is denied, and then so
	// is all else but the clock.
	ID      string
	Version string
	// Started can be up to a second early, as uptime comes in whole seconds.
	Started time.Time
	// UpBy is a time by which it is sure to have started.
	UpBy    time.Time
	Replica bool
	// Evicts is set if the server may drop a lock to make room.
	Evicts bool
	// Full is set if it refuses new locks for want of memory.
	Full bool
	// Clock is its time in microseconds, as we heard it at Seen; zero if unknown.
	Clock int64
	Seen  time.Time
}

// parseServer reads the replies to INFO and TIME, which arrived at received.
// before is the last server that was seen there, or nil.
func parseServer(info string, clock int64, received time.Time, before *Server) *Server {
	uptime, err := strconv.ParseInt(infoField(info, "uptime_in_seconds"), 10, 64)
	id := infoField(info, "run_id")
	if err != nil || id == "" {
		return &Server{Clock: clock, Seen: received}
	}
	// Valkey gives a fixed redis_version for the sake of old clients.
	version := infoField(info, "redis_version")
	if valkey := infoField(info, "valkey_version"); valkey != "" {
		version = "valkey " + valkey
	}
	// Zero if it is missing, as if there were no limit.
	limit, _ := strconv.ParseUint(infoField(info, "maxmemory"), 10, 64)
	used, _ := strconv.ParseUint(infoField(info, "used_memory"), 10, 64)
	evicts := infoField(info, "maxmemory_policy") != "noeviction"
	// Uptime is below zero after the server's clock was set back.
	started := received.Add(-time.Duration(max(uptime, 0)) * time.Second)
	upBy := slices.MinFunc([]time.Time{received, started.Add(time.Second)}, time.Time.Compare)
	if before != nil && before.ID == id && before.UpBy.Before(upBy) {
		upBy = before.UpBy
	}
	return &Server{
		ID:      id,
		Version: version,
		Clock:   clock,
		Seen:    received,
		Started: started,
		UpBy:    upBy,
		Replica: infoField(info, "role") == "slave",
		Evicts:  limit > 0 && evicts,
		Full:    limit > 0 && !evicts && used >= limit,
	}
}

func infoField(info, name string) string {
	_, rest, _ := strings.Cut(info, "\n"+name+":")
	value, _, _ := strings.Cut(rest, "\n")
	return strings.Clone(strings.TrimSpace(value))
}
