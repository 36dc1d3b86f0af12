package scripts

var (
	proclaim = load("proclaim")
	leader   = load("leader")
)

// Proclaim records that a hold's term has begun or ended, and sends "look" on the
// [Leader.Channel] if that is news. With a zero Term it only sends that.
type Proclaim struct {
	Claim
	Term  int64
	Ended bool
}

// Command implements [Call].
func (c Proclaim) Command(source bool) []any {
	return proclaim.onLock(source, c.Key, []string{"leader"}, c.Value, c.Term, c.Ended, Leader{c.Key}.Channel())
}

// Leader fills [Reply.Text] with the record that [Proclaim] made, Number with the fencing
// mark, and Holders with the key's value if that is a string.
type Leader struct{ Key string }

// Command implements [Call].
func (c Leader) Command(source bool) []any {
	return leader.onLock(source, c.Key, []string{"leader", "fence"})
}

// Channel returns the channel on which followers hear that the reply may have changed.
func (c Leader) Channel() string { return SideKey(c.Key, "leader") }
