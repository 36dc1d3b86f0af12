package quorum

import "strings"

// Outcome is what one node answered in a round that failed.
type Outcome struct {
	Node string // its address, without credentials
	Vote Vote
	Err  error // why the vote is Unknown or did not count; otherwise nil
}

// Error lists each node's outcome in a round that failed.
//
// It does not wrap the nodes' errors, so that a time-out on the way to a node
// never matches [context.DeadlineExceeded] as if it were the caller's.
type Error struct {
	Nodes []Outcome // in the order in which the nodes were configured
}

// Error names each node and its answer.
func (e *Error) Error() string {
	parts := make([]string, len(e.Nodes))
	for i, o := range e.Nodes {
		answer := o.Vote.String()
		if o.Err != nil {
			answer = o.Err.Error()
		}
		parts[i] = o.Node + ": " + answer
	}
	return strings.Join(parts, "; ")
}
