package rig

// Address is a host:port that can be moved from one server to another, as a
// managed service's endpoint is. It is also a link that can be slowed or broken.
type Address struct{ *Proxy }

// NewAddress returns an address that leads to n.
func NewAddress(n *Node) Address {
	n.t.Helper()
	return Address{NewProxy(n.t, n.Addr())}
}

// MoveTo sends new connections to n. Open ones stay with their server, as they do
// when a DNS name changes. Call Reset to close them too.
func (a Address) MoveTo(n *Node) { a.link.MoveTo(n.Addr()) }

// Forget makes the open connections lose all traffic, and tells neither end, as a
// load balancer does with idle ones. New connections work.
func (a Address) Forget() { a.change(func() { a.forgets++ }) }
