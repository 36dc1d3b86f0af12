package engine

import (
	"strconv"
	"time"
)

// Kind says who can hold a name together. Above zero it is a number of permits.
type Kind int32

// The kinds that are not permits.
const (
	Exclusive Kind = 0
	Shared    Kind = -1
)

// group names the kind on the nodes. Holders that disagree on the number of permits
// are in different groups, and so exclude each other.
func (k Kind) group() string {
	switch k {
	case Exclusive:
		return ""
	case Shared:
		return "shared"
	default:
		return "permits-" + strconv.Itoa(int(k))
	}
}

// Terms is what a lease keeps to.
type Terms struct {
	Names []string      // distinct and sorted
	TTL   time.Duration // whole milliseconds
	// MinHold and MaxHold are zero for no limit.
	MinHold, MaxHold time.Duration
	Kind             Kind
	Renew            bool
}

// Spec is a checked description of the lock that a caller wants.
type Spec struct {
	Terms
	Label string
	// MaxWait is zero for one attempt, and negative for no limit.
	MaxWait    time.Duration
	MaxWaiters int
	// Resumes, if set, is the value of a hold to take over.
	Resumes string
}
