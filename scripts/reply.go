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

// Reply is a node's answer to a [Call]. Each call says which fields it fills.
type Reply struct {
	Status  Status
	Text    string // such as the value that is in the way
	Number  int64
	Ahead   int64         // places before the caller's
	Wait    time.Duration // until what is in the way ends by itself; zero if unknown
	Holders []Holder
}

// Holder is one hold on one node.
type Holder struct {
	Value string
	Left  time.Duration // negative if it never expires
}

// Parse reads a reply as go-redis returns it: a status, alone or at the head of a
// list of the other fields in their order.
func Parse(raw any) (Reply, error) {
	if status, ok := raw.(int64); ok {
		return Reply{Status: Status(status)}, nil
	}
	var reply Reply
	var status, wait int64
	fields, _ := raw.([]any)
	if len(fields) == 0 || !field(fields, 0, &status) || !field(fields, 1, &reply.Text) ||
		!field(fields, 2, &reply.Number) || !field(fields, 3, &reply.Ahead) || !field(fields, 4, &wait) {
		return Reply{}, fmt.Errorf("unexpected reply %v", raw)
	}
	reply.Status, reply.Wait = Status(status), time.Duration(wait)*time.Microsecond
	for i := 5; i < len(fields); i += 2 {
		var value string
		var left int64
		if !field(fields, i, &value) || !field(fields, i+1, &left) {
			return Reply{}, fmt.Errorf("unexpected reply %v", raw)
		}
		reply.Holders = append(reply.Holders, Holder{value, time.Duration(left) * time.Microsecond})
	}
	return reply, nil
}

// field stores fields[i], if there is one, and reports whether its type fits.
func field[T int64 | string](fields []any, i int, into *T) (fits bool) {
	if i >= len(fields) {
		return true
	}
	*into, fits = fields[i].(T)
	return fits
}
