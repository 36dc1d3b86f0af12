// Package network puts a proxy between each worker and each node.
package network

import (
	"net"
	"sync/atomic"

	"github.com/goredlock/go-redlock/internal/testbed"
)

// Mesh is the links from all workers to all nodes, on loopback.
type Mesh struct {
	links [][]*link // by worker, then by node
	// addresses has, by worker, a managed service's endpoint. It leads each new connection over
	// one of that worker's links.
	addresses []*testbed.Proxy
}

type link struct {
	*testbed.Proxy
	// translated is set on a link to a Sentinel: see translator.
	translated atomic.Pointer[map[string]string]
}

func (l *link) taps(net.Conn) (requests, replies testbed.Tap) {
	links := l.translated.Load()
	if links == nil {
		return nil, nil
	}
	names := &translator{links: *links}
	return nil, func(data []byte) testbed.Chunk { return testbed.Chunk{Data: names.translate(data)} }
}

// NewMesh starts a clear link from each of the workers to each address.
func NewMesh(workers int, addrs []string) (*Mesh, error) {
	m := &Mesh{links: make([][]*link, workers)}
	for worker := range workers {
		if err := m.connect(worker, addrs); err != nil {
			m.Close()
			return nil, err
		}
	}
	return m, nil
}

func (m *Mesh) connect(worker int, addrs []string) (err error) {
	for _, addr := range addrs {
		l := new(link)
		if l.Proxy, err = testbed.NewProxy(addr, testbed.ProxyOptions{Taps: l.taps, Abort: true}); err != nil {
			return err
		}
		m.links[worker] = append(m.links[worker], l)
	}
	address, err := testbed.NewProxy(m.links[worker][0].Addr(), testbed.ProxyOptions{})
	if err != nil {
		return err
	}
	m.addresses = append(m.addresses, address)
	return nil
}

// Addrs returns the addresses at which a worker finds the nodes.
func (m *Mesh) Addrs(worker int) []string {
	var addrs []string
	for _, l := range m.links[worker] {
		addrs = append(addrs, l.Addr())
	}
	return addrs
}

// Set puts a worker's links to some nodes, and their open connections, in a condition.
func (m *Mesh) Set(worker int, nodes []int, c testbed.Condition) {
	for _, n := range nodes {
		m.links[worker][n].Set(c)
	}
}

// Address returns a worker's one address that can move. At first it leads to node 0.
func (m *Mesh) Address(worker int) string { return m.addresses[worker].Addr() }

// Point leads new connections to a worker's address over its link to a node, as a change of DNS would.
func (m *Mesh) Point(worker, node int) { m.addresses[worker].MoveTo(m.links[worker][node].Addr()) }

// Translate makes some Sentinels name a worker's links to it. links has them by announced address.
func (m *Mesh) Translate(worker int, sentinels []int, links map[string]string) {
	for _, n := range sentinels {
		m.links[worker][n].translated.Store(&links)
	}
}

// Close ends every link and connection.
func (m *Mesh) Close() {
	for _, address := range m.addresses {
		address.Close()
	}
	for _, links := range m.links {
		for _, l := range links {
			l.Close()
		}
	}
}
