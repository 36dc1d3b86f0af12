package rig

import "time"

// Links is one client's network: a proxy for each server of a set.
type Links []*Proxy

// Links puts a new proxy in front of each server.
func (s Set) Links() Links {
	return each(s, func(n *Node) *Proxy { return NewProxy(n.t, n.Addr()) })
}

// Addrs returns each proxy's host:port.
func (l Links) Addrs() []string { return each(l, (*Proxy).Addr) }

// Delay calls Delay on each proxy.
func (l Links) Delay(requests, replies time.Duration) {
	all(l, func(p *Proxy) { p.Delay(requests, replies) })
}

// Cut calls Cut on each proxy.
func (l Links) Cut() { all(l, (*Proxy).Cut) }

// Refuse calls Refuse on each proxy.
func (l Links) Refuse() { all(l, (*Proxy).Refuse) }

// Reset calls Reset on each proxy.
func (l Links) Reset() { all(l, (*Proxy).Reset) }

// Heal calls Heal on each proxy.
func (l Links) Heal() { all(l, (*Proxy).Heal) }

// Trap calls Trap on each proxy.
func (l Links) Trap(text string, fault Fault) []*Trap {
	return each(l, func(p *Proxy) *Trap { return p.Trap(text, fault) })
}
