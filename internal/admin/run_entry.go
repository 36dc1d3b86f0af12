package admin

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"time"
)

// maxErrorText bounds an entry, together with the limit on labels.
const maxErrorText = 1000

// RunState is how far a run has come. The first three are stored.
type RunState string

// The states.
const (
	RunOpen      RunState = "running"
	RunSucceeded RunState = "succeeded"
	RunFailed    RunState = "failed"
	RunDied      RunState = "died" // open, and its hold is gone
)

// Run is one entry of a job's history.
type Run struct {
	Tick, Started time.Time
	Took          time.Duration
	State         RunState
	Label, Error  string

	id    string // the same at the run's start and end
	hold  string // the digest of the lock's value
	score int64  // orders the history; about the start, in Unix ms
}

// entryHead is followed by a newline, the label and the error, which can be any bytes.
// Its last field is the label's length.
const entryHead = "rl1 %s %s %s %d %d %d %d"

func (r Run) encode() string {
	head := fmt.Sprintf(entryHead, r.id, r.hold, r.State, r.Tick.UnixMilli(), r.Started.UnixMicro(), r.Took, len(r.Label))
	return head + "\n" + r.Label + r.Error
}

func decodeRun(entry string) (r Run, ok bool) {
	head, text, _ := strings.Cut(entry, "\n")
	var tick, started int64
	var label int
	_, err := fmt.Sscanf(head, entryHead, &r.id, &r.hold, &r.State, &tick, &started, &r.Took, &label)
	if err != nil || label < 0 || label > len(text) {
		return Run{}, false
	}
	r.Tick, r.Started = time.UnixMilli(tick).UTC(), time.UnixMicro(started).UTC()
	r.Label, r.Error = text[:label], text[label:]
	return r, true
}

// digest stands for a lock's value, which repeats the label and can be long.
func digest(value string) string {
	sum := sha256.Sum256([]byte(value))
	return hex.EncodeToString(sum[:8])
}

// shorten cuts the middle out of a long error, as Go's errors end with their cause.
func shorten(text string) string {
	const gap = " ... "
	if len(text) <= maxErrorText {
		return text
	}
	half := (maxErrorText - len(gap)) / 2
	return strings.ToValidUTF8(text[:half]+gap+text[len(text)-half:], "")
}
