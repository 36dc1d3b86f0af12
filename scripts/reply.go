package scripts

import "fmt"

// Reply is a node's answer to a [Call]. Each call says which fields it fills.
type Reply struct {
	OK   bool
	Text string
}

// Parse reads a reply as go-redis returns it: 1 or 0, alone or at the head of a
// list of the other fields in their order.
func Parse(raw any) (Reply, error) {
	var reply Reply
	fields, isList := raw.([]any)
	if !isList {
		fields = []any{raw}
	}
	var status int64
	if len(fields) == 0 || !field(fields, 0, &status) || !field(fields, 1, &reply.Text) {
		return Reply{}, fmt.Errorf("unexpected reply %v", raw)
	}
	reply.OK = status == 1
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
