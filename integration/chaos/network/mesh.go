// Package network puts a toxiproxy between each worker and each node.
package network

import (
	"errors"
	"strings"

	toxiproxy "github.com/Shopify/toxiproxy/v2"
	"github.com/Shopify/toxiproxy/v2/toxics"
	"github.com/rs/zerolog"
)

// Mesh is the links from all workers to all nodes, on loopback.
type Mesh struct {
	links     [][]*link  // by worker, then by node
	addresses []*address // by worker
	closed    chan struct{}
}

// NewMesh starts a clear link from each of the workers to each address.
func NewMesh(workers int, addrs []string) (*Mesh, error) {
	toxics.Register("valve", new(valve))
	server := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop())
	m := &Mesh{links: make([][]*link, workers), closed: make(chan struct{})}
	for w := range m.links {
		for _, addr := range addrs {
			l := &link{proxy: toxiproxy.NewProxy(server, addr, "127.0.0.1:0", addr), closed: m.closed}
			l.set(Condition{})
			m.links[w] = append(m.links[w], l)
			if err := l.start(); err != nil {
				m.Close()
				return nil, err
			}
		}
		a, err := newAddress(m.links[w][0])
		if err != nil {
			m.Close()
			return nil, err
		}
		m.addresses = append(m.addresses, a)
	}
	return m, nil
}

func (l *link) start() error {
	// This toxic never fires, but its presence makes every close a TCP reset.
	_, err := l.proxy.Toxics.AddToxicJson(strings.NewReader(`{"type":"reset_peer","stream":"upstream","toxicity":0}`))
	requests, err1 := l.proxy.Toxics.AddToxicJson(strings.NewReader(`{"type":"valve","stream":"upstream"}`))
	replies, err2 := l.proxy.Toxics.AddToxicJson(strings.NewReader(`{"type":"valve","stream":"downstream"}`))
	if err := errors.Join(err, err1, err2); err != nil {
		return err
	}
	*requests.Toxic.(*valve) = valve{link: l}
	*replies.Toxic.(*valve) = valve{link: l, replies: true}
	return l.proxy.Start()
}

// Addrs returns the addresses at which a worker finds the nodes.
func (m *Mesh) Addrs(worker int) []string {
	var addrs []string
	for _, l := range m.links[worker] {
		addrs = append(addrs, l.proxy.Listen)
	}
	return addrs
}

// Set puts a worker's links to some nodes, and their open connections, in a condition.
func (m *Mesh) Set(worker int, nodes []int, c Condition) {
	for _, n := range nodes {
		m.links[worker][n].set(c)
	}
}

// Address returns a worker's one address that can move. At first it leads to node 0.
func (m *Mesh) Address(worker int) string { return m.addresses[worker].listener.Addr().String() }

// Point leads new connections to a worker's address over its link to a node, as a change of DNS would.
func (m *Mesh) Point(worker, node int) { m.addresses[worker].target.Store(m.links[worker][node]) }

// Translate makes some Sentinels name a worker's links to it. links has them by announced address.
func (m *Mesh) Translate(worker int, sentinels []int, links map[string]string) {
	for _, n := range sentinels {
		m.links[worker][n].translated.Store(&links)
	}
}

// Close ends every link and connection.
func (m *Mesh) Close() {
	close(m.closed)
	for _, links := range m.links {
		for _, l := range links {
			l.proxy.Stop()
		}
	}
	for _, a := range m.addresses {
		a.close()
	}
}
