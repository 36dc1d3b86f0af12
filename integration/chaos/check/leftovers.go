package check

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/goredlock/go-redlock/integration/chaos/history"
)

const (
	// sideKeyLife bounds the keys that are meant to outlast a TTL, such as a fencing mark.
	sideKeyLife = 90 * time.Second
	// recordLife bounds a job's ticks and history, and a server's sighting.
	recordLife = 40 * 24 * time.Hour
	// turnLife is how long a lock's key may be reserved for a waiter, whatever the TTL.
	turnLife = 1500 * time.Millisecond
	// groupSlack is by how much a group's keys outlive its last holder's TTL.
	groupSlack = 2 * time.Millisecond
)

var record = regexp.MustCompile(`(ticks|runs|reign|reign-acks)~redlock$`)

// isLockKey reports whether k is a lock or its list of holders, and not a waiting
// line or a fencing mark.
func isLockKey(k history.Key) bool {
	return !strings.HasSuffix(k.Name, "~redlock") || strings.HasSuffix(k.Name, "holders~redlock")
}

// leftovers finds keys that will outlive their purpose, or that someone has gone on renewing.
func leftovers(h *history.History) (found []Violation) {
	for _, k := range h.Keys {
		if most := longestLife(k, h.Lives); k.Life < 0 || k.Life > most {
			found = append(found, Violation{
				Rule: Leftover, Span: instant(h.Length),
				Text: fmt.Sprintf("%q on server %d has %v to live, and should have at most %v", k.Name, k.Server, k.Life, most),
			})
		}
	}
	return found
}

func longestLife(k history.Key, lives map[string]time.Duration) time.Duration {
	ttl, known := lives[k.Name]
	if !known {
		name, _, _ := strings.Cut(k.Name, "{")
		ttl, known = lives[name]
	}
	switch {
	case record.MatchString(k.Name):
		return recordLife
	case isLockKey(k) && known:
		return max(ttl+groupSlack, turnLife) - k.Idle
	default:
		return sideKeyLife
	}
}
