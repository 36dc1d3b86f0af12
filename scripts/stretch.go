package scripts

import "time"

var stretch = load("stretch")

// Stretch asks for a run of a rate limit's slots or, with no Slots, gives back the run with
// that ID. [Reply.Number] is the node's clock in microseconds, Ahead the end of the last
// run that it granted, Text that run's ID, and Wait the time until ours starts.
type Stretch struct {
	// Key is the limit's record. It must end in [ReservedSuffix].
	Key, ID string
	// Start is in microseconds of the node's clock. With zero, the node takes the earliest
	// that is at most Backlog in the past.
	Start   int64
	Backlog time.Duration
	// Slots is how many are wanted. The node may grant fewer.
	Slots    int64
	Interval time.Duration
	// Span is how far in the past the first slot may be, and Reach how far in the future
	// the last. Share is how much of the future one run may cover.
	Span, Reach, Share time.Duration
}

// Command implements [Call].
func (c Stretch) Command(source bool) []any {
	command := append(stretch.Start(source, 1, 8), c.Key, c.ID)
	if c.Slots == 0 {
		return command
	}
	return append(command, c.Start, c.Slots, c.Interval.Nanoseconds(),
		c.Span.Microseconds(), c.Reach.Microseconds(), c.Share.Microseconds(), c.Backlog.Microseconds())
}
