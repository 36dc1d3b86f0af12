package history

import "slices"

// Upsets is all that went wrong around the clients, by design or not.
type Upsets struct {
	Faults []Fault
	Lapses []Lapse
	Cuts   []Cut
	Stalls []Stall
}

// Fault is one fault, from before it was injected until after it was healed.
type Fault struct {
	Span
	Kind   string
	Target string
	// Harmless is set if it must cost no holder its lock. Otherwise it may cost those
	// of Workers theirs, on Names. Nil stands for all of either.
	Harmless bool
	Workers  []int
	Names    Names
	// Survivors is the workers that must keep their locks all the same.
	Survivors []int
	// Servers is those that a fault of one shard can stall. Nil stands for all.
	Servers []int
}

// Names is a set of locks' names. Nil is all of them.
type Names map[string]bool

// Has reports whether any of the names is in the set.
func (n Names) Has(names ...string) bool {
	return n == nil || slices.ContainsFunc(names, func(name string) bool { return n[name] })
}

// Cause is why a server forgot keys.
type Cause string

// The causes.
const (
	Expiry    Cause = "expiry"  // or deletion. It is the only one that a client cannot detect
	Restart   Cause = "restart" // or a spare in the server's place
	Eviction  Cause = "eviction"
	Promotion Cause = "promotion"
)

// Lapse says that a server may lack the keys that were written before its span ended.
// These are the facts from which the checker works out what the manual excuses.
type Lapse struct {
	Span
	Cause  Cause
	Server int   // the one that was restarted, or promoted
	Names  Names // those on that server
	// OldPrimaryUntil is for how long the primary that was replaced may have gone on.
	OldPrimaryUntil Time
}

// Cut is a period in which a worker could not rely on its link to a server.
type Cut struct {
	Span
	Worker, Server int
}

// Stall is a period in which a worker did not get to run, or a server did not answer the harness.
type Stall struct {
	Span
	Server bool
	Index  int // of the worker or the server
}
