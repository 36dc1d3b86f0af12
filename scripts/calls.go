package scripts

import "time"

var (
	acquire  = load("common", "line", "acquire")
	renew    = load("renew")
	heal     = load("common", "line", "heal")
	release  = load("common", "line", "release")
	yield    = load("common", "line", "yield")
	fence    = load("common", "fence")
	identify = load("common", "identify")
)

// Claim is one holder's value under one key.
type Claim struct {
	Key   string
	Value string
}

// Place is a waiter's place in a line. The zero value is none.
type Place struct {
	// ID is the client's ID, a colon, and what sets the waiter apart in that client.
	ID string
	// Ticket orders the line, lowest first.
	Ticket int64
}

// Acquire takes a key that is free and not another's turn, or already has this
// value. A refusal fills every field of [Reply], with the ticket in Number.
type Acquire struct {
	Claim
	TTL   time.Duration
	Place Place
	// Proposed lets the node raise the ticket to put the place last, or answer
	// [Full] if the line has Limit places. A zero Limit is none.
	Proposed bool
	Limit    int
}

// Command implements [Call].
func (c Acquire) Command(source bool) []any {
	return append(acquire.command(source, 2, 6), c.Key, sideKey(c.Key, "line"),
		c.Value, c.TTL.Milliseconds(), c.Place.ID, c.Place.Ticket, c.Proposed, c.Limit)
}

// Renew leaves a key at least TTL to live, if it still has this value.
type Renew struct {
	Claim
	TTL time.Duration
}

// Command implements [Call].
func (c Renew) Command(source bool) []any {
	return append(renew.command(source, 1, 2), c.Key, c.Value, c.TTL.Milliseconds())
}

// Heal puts a held lock's value on a key that nobody holds.
type Heal struct {
	Claim
	TTL time.Duration
}

// Command implements [Call].
func (c Heal) Command(source bool) []any {
	return append(heal.command(source, 1, 2), c.Key, c.Value, c.TTL.Milliseconds())
}

// Release frees each key that still has its claim's value, or passes it to its
// line. The server answers with a list that has one reply for each claim.
type Release []Claim

// Command implements [Call].
func (c Release) Command(source bool) []any {
	command := release.command(source, 2*len(c), len(c))
	// Pointers, as each string would cost an allocation to become an interface value.
	lines := make([]string, len(c))
	for i := range c {
		command = append(command, &c[i].Key)
	}
	for i := range c {
		lines[i] = sideKey(c[i].Key, "line")
		command = append(command, &lines[i])
	}
	for i := range c {
		command = append(command, &c[i].Value)
	}
	return command
}

// Yield is [Release] for one claim whose maker has stood in the line. It goes back
// to its place or, with a zero ticket, leaves.
type Yield struct {
	Claim
	Place Place
}

// Command implements [Call].
func (c Yield) Command(source bool) []any {
	return append(yield.command(source, 2, 3), c.Key, sideKey(c.Key, "line"), c.Value, c.Place.ID, c.Place.Ticket)
}

// Fence proposes a fencing token, in microseconds of the nodes' clocks. If it is
// too low, [Reply.Number] is one that would do.
type Fence struct {
	Claim
	Token int64
}

// Command implements [Call].
func (c Fence) Command(source bool) []any {
	return append(fence.command(source, 2, 2), c.Key, sideKey(c.Key, "fence"), c.Value, c.Token)
}

// Identify describes the server that owns Key, or any server if Key is empty.
// [Reply.Text] is in the form of INFO, and Number is its clock in microseconds.
type Identify struct{ Key string }

// Command implements [Call].
func (c Identify) Command(source bool) []any {
	if c.Key == "" {
		return identify.command(source, 0, 0)
	}
	return append(identify.command(source, 1, 0), c.Key)
}
