package scripts

import (
	"slices"
	"strings"
	"time"
)

var (
	acquire = load("acquire")
	swap    = load("swap")
	renew   = load("renew")
	reclaim = load("reclaim")
	narrow  = load("narrow")
	release = load("release")
	yield   = load("yield")
	revoke  = load("revoke")
	fence   = load("fence")
	inspect = load("inspect")
	sight   = load("sight")
	merge   = load("merge")
	minHold = load("min_hold")
)

// Claim is one holder's value under one key.
type Claim struct {
	Key   string
	Value string
}

// Hold is a claim as it is to be stored.
type Hold struct {
	Claim
	// Group is empty for an exclusive hold. Holds of one group can share a key.
	Group string
	TTL   time.Duration
}

// Place is a waiter's place in a line. The zero value is none.
type Place struct {
	// ID is the client's ID, what sets the waiter apart in that client, and the group
	// that it waits to join, with colons between them.
	ID string
	// Ticket orders the line, lowest first.
	Ticket int64
}

// Acquire stores a hold if there is room and it is not another's turn.
type Acquire struct {
	Hold
	Place Place
	// Proposed lets the node raise the ticket to put the place last, or answer
	// [Full] if the line has Limit places. A zero Limit is none.
	Proposed bool
	Limit    int
}

// Command implements [Call].
func (c Acquire) Command(source bool) []any {
	if c.Place == (Place{}) {
		return acquire.onLock(source, c.Key, holdKeys(), c.Value, c.Group, c.TTL.Milliseconds())
	}
	return acquire.onLock(source, c.Key, holdKeys(),
		c.Value, c.Group, c.TTL.Milliseconds(), c.Place.ID, c.Place.Ticket, c.Proposed, c.Limit)
}

// AcquireReply is what a refusal says. The grant of a permit can have FreeSlots.
type AcquireReply struct {
	// Obstacle is the value that is in the way or, for permits, a sum of their holders.
	Obstacle string
	// FreeSlots lists some permits that nobody has, with spaces between them.
	FreeSlots string
	Ticket    int64
	Ahead     int64         // places before the caller's
	Wait      time.Duration // until the obstacle ends by itself; zero if unknown
}

// ReadAcquire reads the reply to an [Acquire].
func ReadAcquire(r Reply) AcquireReply {
	reply := AcquireReply{Obstacle: r.Fields.Text(0), Ticket: r.Fields.Int(1), Ahead: r.Fields.Int(2), Wait: r.Fields.Micros(3)}
	if strings.HasPrefix(reply.Obstacle, "rl1-slots:") { // see offer_slots in permit.lua
		reply.Obstacle, reply.FreeSlots, _ = strings.Cut(reply.Obstacle, "/")
	}
	return reply
}

// Swap stores a hold in place of the one whose value is Old, unless that value was
// swapped or released by force before.
type Swap struct {
	Hold
	Old string
}

// Command implements [Call].
func (c Swap) Command(source bool) []any {
	kinds := []string{spentKind(c.Old), "holders"}
	if c.Group == "" {
		kinds = kinds[:1]
	}
	return swap.onLock(source, c.Key, kinds, c.Value, c.Group, c.TTL.Milliseconds(), c.Old)
}

// Renew leaves each of one or more holds at least its TTL to live, if it is still there.
// The reply is [Granted] if it renewed them all, and otherwise a list with one for each.
type Renew []Hold

// Command implements [Call].
func (c Renew) Command(source bool) []any {
	kinds := []string{"tombstones", "holders"}
	if !slices.ContainsFunc(c, func(h Hold) bool { return h.Group != "" }) {
		kinds = kinds[:1]
	}
	command := renew.onLocks(source, len(c), 2*len(c), func(i int) *string { return &c[i].Key }, kinds...)
	for i := range c {
		command = append(command, &c[i].Value)
	}
	for i := range c {
		command = append(command, c[i].TTL.Milliseconds())
	}
	return command
}

// Reclaim renews a hold that a server may lack. If it does, the hold is stored ahead of the line,
// provided that there is room and the fencing mark is not above Token.
type Reclaim struct {
	Hold
	// Place is the ID of a place in the line that the holder may have left behind.
	Place string
	// Token is zero if the mark is not to be looked at.
	Token int64
	// Remnant is that of an earlier refusal. What that stands for is removed if it is still
	// in the way, until ReplaceUntil, which is in microseconds of the server's clock.
	Remnant      string
	ReplaceUntil int64
}

// Command implements [Call].
func (c Reclaim) Command(source bool) []any {
	return reclaim.onLock(source, c.Key, holdKeys("tombstones", "fence"),
		c.Value, c.Group, c.TTL.Milliseconds(), c.Token, c.Remnant, c.ReplaceUntil, c.Place)
}

// ReclaimReply is what a reclaim says beside its status.
type ReclaimReply struct {
	Restored bool   // the hold was not there, and has been put back
	Remnant  string // what is in the way, if that is this library's
}

// ReadReclaim reads the reply to a [Reclaim]. That to a [Renew] reads as zero.
func ReadReclaim(r Reply) ReclaimReply {
	return ReclaimReply{Restored: r.Fields.Int(0) == 1, Remnant: r.Fields.Text(0)}
}

// Release frees each of one or more exclusive holds, or passes it to its line. The
// reply is [Granted] if it freed them all, and otherwise a list with one for each.
type Release []Claim

// Command implements [Call].
func (c Release) Command(source bool) []any {
	command := release.onLocks(source, len(c), len(c), func(i int) *string { return &c[i].Key }, "line")
	for i := range c {
		command = append(command, &c[i].Value)
	}
	return command
}

// Yield is [Release] for one hold of any kind. A caller that has a place goes back
// to it or, with a zero ticket, leaves the line.
type Yield struct {
	Claim
	Place Place
	// MinHoldLeft is how long the lock then stays out of everyone's reach.
	MinHoldLeft time.Duration
}

// Command implements [Call].
func (c Yield) Command(source bool) []any {
	if c.Place == (Place{}) && c.MinHoldLeft == 0 {
		return yield.onLock(source, c.Key, holdKeys(), c.Value)
	}
	return yield.onLock(source, c.Key, holdKeys(), c.Value, c.Place.ID, c.Place.Ticket, c.MinHoldLeft.Microseconds())
}

// Revoke releases a hold by force. For the time For, [Renew] and [Reclaim] answer
// [Revoked] for it.
type Revoke struct {
	Claim
	For time.Duration
	// StandIn, if set, is a value that takes the hold's place for the rest of its life, and
	// for no longer than Longest unless that is zero.
	StandIn string
	Longest time.Duration
}

// Command implements [Call].
func (c Revoke) Command(source bool) []any {
	return revoke.onLock(source, c.Key, holdKeys("tombstones", spentKind(c.Value)),
		c.Value, c.For.Milliseconds(), c.StandIn, c.Longest.Milliseconds(), WatchChannel(c.Key), WatchMessage)
}

// Fence proposes a fencing token, in microseconds of the nodes' clocks.
type Fence struct {
	Claim
	Token int64
}

// Command implements [Call].
func (c Fence) Command(source bool) []any {
	return fence.onLock(source, c.Key, holdKeys("fence"), c.Value, c.Token)
}

// ReadFence returns a token that would do, if a [Fence] was refused for being too low, or else zero.
func ReadFence(r Reply) int64 { return r.Fields.Int(0) }

// Inspect describes a lock, and changes nothing.
type Inspect struct{ Key string }

// Command implements [Call].
func (c Inspect) Command(source bool) []any {
	return inspect.onLock(source, c.Key, holdKeys(minHoldKind, "callers"))
}

// InspectReply is what one node has of a lock.
type InspectReply struct {
	Waiting int    // places in the line
	Group   string // the key's value, if it names one
	Holders []Holder
	Waiters []Waiter // the first 1,000, in order
}

// Waiter is one place in one node's line.
type Waiter struct {
	Place   string
	Callers int
}

// Holder is one hold on one node.
type Holder struct {
	Value string
	Left  time.Duration // negative if it never expires
}

// ReadInspect reads the reply to an [Inspect].
func ReadInspect(r Reply) InspectReply {
	reply, holds := InspectReply{Waiting: int(r.Fields.Int(0)), Group: r.Fields.Text(1)}, int(r.Fields.Int(2))
	for i := 3; i < len(r.Fields); i += 2 {
		if len(reply.Holders) < holds {
			reply.Holders = append(reply.Holders, Holder{r.Fields.Text(i), r.Fields.Micros(i + 1)})
		} else {
			reply.Waiters = append(reply.Waiters, Waiter{r.Fields.Text(i), int(r.Fields.Int(i + 1))})
		}
	}
	return reply
}

// Sight stores a sighting of a server's reign, which starts with the process and its date.
type Sight struct {
	Key, Sighting string
	Life          time.Duration
}

// Command implements [Call].
func (c Sight) Command(source bool) []any {
	return append(sight.Start(source, 1, 2), c.Key, c.Sighting, c.Life.Milliseconds())
}

// Merge stores a version of a record, unless the key has a higher one. With version zero it only reads.
type Merge struct {
	Key     string
	Version int64
	Note    string
	Life    time.Duration
}

// Command implements [Call].
func (c Merge) Command(source bool) []any {
	return append(merge.Start(source, 1, 3), c.Key, c.Version, c.Note, c.Life.Milliseconds())
}

// KeyAction is what [MinHold] does with a lock's key that nobody holds.
type KeyAction string

// The actions.
const (
	LeaveKey   KeyAction = ""
	ReserveKey KeyAction = "reserve" // if the record stands
	OpenKey    KeyAction = "open"    // unless it does
)

// MinHold is [Merge] for the minimum hold of the lock that has the key.
type MinHold struct {
	Merge
	Action KeyAction
}

// Command implements [Call].
func (c MinHold) Command(source bool) []any {
	return minHold.onLock(source, c.Key, []string{"line", minHoldKind}, c.Version, c.Note, c.Life.Milliseconds(), string(c.Action))
}
