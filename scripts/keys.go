package scripts

import "strings"

// ReservedSuffix ends every side key, so no lock's key may end in it.
const ReservedSuffix = "~redlock"

// sideKey returns a key that starts with the lock's, for ACLs, and shares its
// cluster slot, unless the lock's key has a stray brace.
func sideKey(key, kind string) string {
	if _, rest, opened := strings.Cut(key, "{"); opened && strings.IndexByte(rest, '}') > 0 {
		return key + "." + kind + ReservedSuffix // not ":", or a{a} would collide with a
	}
	return key + "{" + key + "}:" + kind + ReservedSuffix
}

// Channel returns the channel on which a client's waiters for key are woken. The
// message is the waiter's place.
func Channel(key, client string) string { return sideKey(key, "line") + ":" + client }
