package node

import "time"

// The methods below make a set the voters of a round.

// Len returns the number of nodes.
func (s *Set) Len() int { return len(s.Nodes) }

// Time reads the client's clock.
func (s *Set) Time() time.Time { return s.Now() }

// Name returns a node's name.
func (s *Set) Name(node int) string { return s.Nodes[node].Name() }

// Process returns the last that was known to serve a key on a node, or nil.
func (s *Set) Process(node int, key string) *Process { return s.Nodes[node].For(key).Process() }

// Send queues a request for every node.
func (s *Set) Send(r *Request) {
	for _, n := range s.Nodes {
		n.Send(r)
	}
}
