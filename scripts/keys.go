package scripts

import (
	"crypto/sha1"
	"encoding/hex"
	"strings"
)

// ReservedSuffix ends every side key, so no lock's key may end in it.
const ReservedSuffix = "~redlock"

// SideKey returns a key that starts with the lock's, for ACLs, and shares its
// cluster slot, unless the lock's key has a stray brace.
func SideKey(key, kind string) string {
	var side strings.Builder
	side.Grow(sideKeySize(key, kind))
	return writeSideKey(&side, key, kind)
}

// OwnerOf returns the key that has a side key of a kind, if it is one.
func OwnerOf(side, kind string) (key string, ok bool) {
	rest := strings.TrimSuffix(side, kind+ReservedSuffix)
	for _, key := range []string{strings.TrimSuffix(rest, "."), rest[:max(len(rest)-len("{}:"), 0)/2]} {
		if SideKey(key, kind) == side {
			return key, true
		}
	}
	return "", false
}

func sideKeySize(key, kind string) int {
	return 2*len(key) + len("{}:") + len(kind) + len(ReservedSuffix)
}

// writeSideKey is SideKey in a buffer that many can share.
func writeSideKey(to *strings.Builder, key, kind string) string {
	start, parts := to.Len(), []string{key, "{", key, "}:", kind, ReservedSuffix}
	if _, rest, opened := strings.Cut(key, "{"); opened && strings.IndexByte(rest, '}') > 0 {
		parts = []string{key, ".", kind, ReservedSuffix} // not ":", or a{a} would collide with a
	}
	for _, part := range parts {
		to.WriteString(part)
	}
	return to.String()[start:]
}

const minHoldKind = "min-hold"

// SpentKey returns the key of the record that a value has been resumed.
func SpentKey(key, value string) string { return SideKey(key, spentKind(value)) }

// spentKind names the side key that marks a value as resumed. A value can be long, and its
// label can have braces, so the key has its hash.
func spentKind(value string) string {
	hash := sha1.Sum([]byte(value))
	return "spent-" + hex.EncodeToString(hash[:8])
}

// Channel returns the channel on which a client's waiters for key are woken. The
// message is the waiter's place.
func Channel(key, client string) string { return SideKey(key, "line") + ":" + client }

// WatchChannel returns the channel on which [WatchMessage] says that a lock's holder may have
// changed. Released clients know it by this name.
func WatchChannel(key string) string { return SideKey(key, "leader") }

// WatchMessage is the one message of a [WatchChannel].
const WatchMessage = "look"
