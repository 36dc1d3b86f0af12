package scripts

import "time"

var (
	acquire  = load("acquire")
	renew    = load("renew")
	release  = load("release")
	identify = load("identify")
)

// Claim is one holder's value under one key.
type Claim struct {
	Key   string
	Value string
}

// Acquire takes a key that is free or already has this value. A refusal has the
// value that is in the way in [Reply.Text].
type Acquire struct {
	Claim
	TTL time.Duration
}

// Command implements [Call].
func (c Acquire) Command(source bool) []any {
	return append(acquire.command(source, 1, 2), c.Key, c.Value, c.TTL.Milliseconds())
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

// Release frees each key that still has its claim's value. The server answers
// with a list that has one reply for each claim.
type Release []Claim

// Command implements [Call].
func (c Release) Command(source bool) []any {
	command := release.command(source, len(c), len(c))
	for i := range c {
		command = append(command, &c[i].Key)
	}
	for i := range c {
		command = append(command, &c[i].Value)
	}
	return command
}

// Identify describes the server that owns Key, or any server if Key is empty.
// [Reply.Text] is in the form of INFO.
type Identify struct{ Key string }

// Command implements [Call].
func (c Identify) Command(source bool) []any {
	if c.Key == "" {
		return identify.command(source, 0, 0)
	}
	return append(identify.command(source, 1, 0), c.Key)
}
