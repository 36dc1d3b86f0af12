// Package format reads and writes the text of format 1: the values that are stored under
// a lock's key, and the handles that Detach gives out. docs/keys.md describes both.
package format

import (
	"crypto/rand"
	"strconv"
	"strings"

	"github.com/google/uuid"
)

const (
	// Prefix starts everything that we store under a lock's key, and gives its version.
	Prefix = "rl1"
	// NoHold is a value that no hold has, for a release that is only to leave the line.
	NoHold = valuePrefix
	// Reserved is what Inspect shows for a key that rests or awaits the first in line.
	Reserved = Prefix + "-turn:"
	// OtherType is what Inspect shows for a key that is not a string.
	OtherType = "?"

	valuePrefix   = Prefix + ":"
	roleExclusive = "x"
	roleShared    = "s"
)

// Kind says who can hold a name together. Above zero it is a number of permits.
type Kind int32

// The kinds that are not permits.
const (
	Exclusive Kind = 0
	Shared    Kind = -1
)

// IsPermit reports whether the kind is a number of permits.
func (k Kind) IsPermit() bool { return k > 0 }

// Group names the kind on the nodes. Holders that disagree on the number of permits
// are in different groups, and so exclude each other.
func (k Kind) Group() string {
	switch k {
	case Exclusive:
		return ""
	case Shared:
		return "shared"
	default:
		return "permits-" + strconv.Itoa(int(k))
	}
}

// NewValue returns a value that no hold has had. Only a permit has a slot, and that is
// kept in range whatever is passed, as a slot too many would be a permit too many.
func NewValue(kind Kind, slot int, label string) string {
	role := roleExclusive
	if kind == Shared {
		role = roleShared
	} else if kind.IsPermit() {
		role = strconv.Itoa(min(max(slot, 0), int(kind)-1))
	}
	return valuePrefix + role + ":" + newUUID().String() + ":" + label
}

// newUUID is [uuid.New], which would allocate.
func newUUID() (id uuid.UUID) {
	rand.Read(id[:])
	id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80 // the version and the variant
	return id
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
