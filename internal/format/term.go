package format

import (
	"strconv"
	"strings"
)

// Term is a leader's record of its term.
type Term struct {
	Number int64
	Ended  bool
	Value  string // of the leader's hold
}

// ParseTerm reads a record. It returns the zero Term for any other text.
func ParseTerm(text string) Term {
	fields := strings.SplitN(text, ":", 3)
	number, err := strconv.ParseInt(fields[0], 10, 64)
	if err != nil || len(fields) != 3 {
		return Term{}
	}
	return Term{Number: number, Ended: fields[1] == "1", Value: fields[2]}
}
