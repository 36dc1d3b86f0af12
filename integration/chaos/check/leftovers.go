package check

import (
	"fmt"
	"strings"
	"time"

	"github.com/goredlock/go-redlock/integration/chaos/history"
)

const (
	// sideKeyLife bounds the keys that are meant to outlast a TTL. The longest lived
	// is a fencing mark, at a minute.
	sideKeyLife = 70 * time.Second
	// turnLife is how long a lock's key may be reserved for a waiter, whatever the TTL.
	turnLife = 1500 * time.Millisecond
)

// IsLockKey reports whether k is a lock or its list of holders, and not a waiting
// line or a fencing mark.
func IsLockKey(k history.Key) bool {
	return !strings.HasSuffix(k.Name, "~redlock") || strings.HasSuffix(k.Name, "holders~redlock")
}

func leftovers(h *history.History) (found []Violation) {
	for _, k := range h.Keys {
		var flaw string
		switch side := !IsLockKey(k); {
		case k.Life < 0:
			flaw = "never expires"
		case side && k.Life > sideKeyLife, !side && k.Life > max(h.TTL, turnLife):
			flaw = fmt.Sprintf("has %v to live", k.Life)
		case !side && k.Settled:
			flaw = "is there a TTL after all work stopped"
		default:
			continue
		}
		found = append(found, Violation{Rule: Leftover, At: h.Length, Text: fmt.Sprintf("%q on node %d %s", k.Name, k.Node, flaw)})
	}
	return found
}
