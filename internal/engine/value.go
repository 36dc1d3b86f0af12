package engine

import (
	"strconv"
	"strings"

	"github.com/google/uuid"
)

// What we store under a lock's key. docs/keys.md describes it.
const (
	// FormatPrefix starts all of it, and gives its version.
	FormatPrefix = "rl1"
	valuePrefix  = FormatPrefix + ":"
	// Reserved is what Inspect shows for a key that rests or awaits the first in line.
	Reserved = FormatPrefix + "-turn:"
	// OtherType is what Inspect shows for a key that is not a string.
	OtherType = "?"

	slotsPrefix   = FormatPrefix + "-slots:"
	roleExclusive = "x"
	roleShared    = "s"
)

// newValue returns a value that no hold has had.
func newValue(kind Kind, slot int, label string) string {
	role := roleExclusive
	if kind == Shared {
		role = roleShared
	} else if kind > 0 {
		role = strconv.Itoa(slot)
	}
	return valuePrefix + role + ":" + uuid.NewString() + ":" + label
}

// Value is what a hold's value says.
type Value struct {
	Shared bool
	Slot   int // negative unless the hold is a permit
	Label  string
}

// ParseValue reads a value, and reports whether it is in our format.
func ParseValue(text string) (Value, bool) {
	if !strings.HasPrefix(text, valuePrefix) {
		return Value{}, false
	}
	fields := strings.SplitN(text, ":", 4)
	if len(fields) != 4 {
		return Value{}, false
	}
	v := Value{Shared: fields[1] == roleShared, Slot: -1, Label: fields[3]}
	if v.Shared || fields[1] == roleExclusive {
		return v, true
	}
	slot, err := strconv.ParseUint(fields[1], 10, 16)
	v.Slot = int(slot)
	return v, err == nil
}
