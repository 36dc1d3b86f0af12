package scripts

import (
	"fmt"
	"time"
)

// Status is the gist of a reply.
type Status int64

// The statuses. All but Granted are refusals.
const (
	Refused Status = iota
	Granted
	Full    // the line has no room
	Revoked // the hold was released by force
)

// Reply is a node's answer to a [Call]. A script that says more than its status has a function
// that reads the fields into a type of its own, such as [ReadAcquire].
type Reply struct {
	Status Status
	Fields Fields
}

// Fields is the strings and integers that follow a status. One that is missing reads as zero.
type Fields []any

// Text returns a field that is a string.
func (f Fields) Text(i int) string { return field[string](f, i) }

// Int returns a field that is an integer.
func (f Fields) Int(i int) int64 { return field[int64](f, i) }

// Micros returns a field that is a number of microseconds.
func (f Fields) Micros(i int) time.Duration { return time.Duration(f.Int(i)) * time.Microsecond }

func field[T int64 | string](f Fields, i int) (value T) {
	if i < len(f) {
		value, _ = f[i].(T)
	}
	return value
}

// Parse reads a reply as go-redis returns it: a status, alone or at the head of a list.
func Parse(raw any) (Reply, error) {
	var fields Fields
	if list, ok := raw.([]any); ok && len(list) > 0 {
		raw, fields = list[0], list[1:]
	}
	status, ok := raw.(int64)
	if !ok {
		return Reply{}, fmt.Errorf("unexpected reply %v", raw)
	}
	return Reply{Status(status), fields}, nil
}
