package job

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"strings"
	"time"
)

// maxErrorText bounds an entry, together with the limit on labels.
const maxErrorText = 1000

// entry is a run as the nodes store it. One whose state is running may have died.
type entry struct {
	Run
	id    string // the same at the run's start and end
	hold  string // the digest of the lock's value
	score int64  // orders the history; about the start, in Unix ms
}

// entryHead is followed by a newline, the label and the error, which can be any bytes.
// Its last field is the label's length.
const entryHead = "rl1 %s %s %s %d %d %d %d"

func (e entry) encode() string {
	head := fmt.Sprintf(entryHead, e.id, e.hold, e.State, e.Tick.UnixMilli(), e.Started.UnixMicro(), e.Took, len(e.Label))
	return head + "\n" + e.Label + e.Error
}

func decodeEntry(stored string) (e entry, ok bool) {
	head, text, _ := strings.Cut(stored, "\n")
	var tick, started int64
	var label int
	_, err := fmt.Sscanf(head, entryHead, &e.id, &e.hold, &e.State, &tick, &started, &e.Took, &label)
	if err != nil || label < 0 || label > len(text) {
		return entry{}, false
	}
	e.Tick, e.Started = time.UnixMilli(tick).UTC(), time.UnixMicro(started).UTC()
	e.Label, e.Error = text[:label], text[label:]
	return e, true
}

// digest stands for a lock's value, which repeats the label and can be long.
func digest(value string) string {
	sum := sha256.Sum256([]byte(value))
	return hex.EncodeToString(sum[:8])
}

var (
	// urlPassword reaches to the last @ of a word, as a password is often typed with one in it.
	urlPassword = regexp.MustCompile(`(://[^\s:/@]*:)\S*@`)
	// dsnPassword is that of MySQL's user:password@tcp(host).
	dsnPassword   = regexp.MustCompile(`(\w:)[^\s/]*(@(?:tcp|unix)\()`)
	namedPassword = regexp.MustCompile(`(?i)((?:password|passwd|pwd|secret|token|api_?key)=)(?:'[^']*'|[^\s&;"]+)`)
)

// hidePasswords masks those in URLs and connection strings, which errors often quote.
func hidePasswords(text string) string {
	text = urlPassword.ReplaceAllString(text, "$1***@")
	text = dsnPassword.ReplaceAllString(text, "$1***$2")
	return namedPassword.ReplaceAllString(text, "$1***")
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
