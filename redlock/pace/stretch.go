package pace

import (
	_ "embed"
	"time"

	"github.com/goredlock/go-redlock/scripts"
)

//go:embed stretch.lua
var stretchSource string

var stretchScript = scripts.New(stretchSource)

// stretchCall asks for a run of slots or, with none, gives back the run that has its id.
type stretchCall struct {
	key, id string
	// start is in microseconds of the node's clock. With zero, the node takes the earliest
	// that is at most backlog in the past.
	start   int64
	backlog time.Duration
	// slots is how many are wanted. The node may grant fewer.
	slots    int64
	interval time.Duration
	// span is how far in the past the first slot may be, and reach how far in the future
	// the last. share is how much of the future one run may cover.
	span, reach, share time.Duration
}

// Command implements [scripts.Call].
func (c stretchCall) Command(source bool) []any {
	command := append(stretchScript.Start(source, 1, 8), c.key, c.id)
	if c.slots == 0 {
		return command
	}
	return append(command, c.start, c.slots, c.interval.Nanoseconds(),
		c.span.Microseconds(), c.reach.Microseconds(), c.share.Microseconds(), c.backlog.Microseconds())
}

// stretchReply describes the last run that a node granted, which is ours if it said yes.
type stretchReply struct {
	id          string
	clock, mark int64         // the node's time and the run's end, in microseconds
	untilStart  time.Duration // only with a yes
}

func readStretch(r scripts.Reply) stretchReply {
	return stretchReply{r.Fields.Text(0), r.Fields.Int(1), r.Fields.Int(2), r.Fields.Micros(3)}
}

func (r stretchReply) untilMark() time.Duration {
	return time.Duration(r.mark-r.clock) * time.Microsecond
}
