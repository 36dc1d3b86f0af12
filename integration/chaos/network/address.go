package network

import (
	"io"
	"net"
	"sync"
	"sync/atomic"
)

// address is a managed service's endpoint, as one worker finds it. It leads each new connection
// over one of that worker's links. When it moves, open connections stay with their server.
type address struct {
	listener net.Listener
	target   atomic.Pointer[link]
	serving  sync.WaitGroup
}

func newAddress(target *link) (*address, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	a := &address{listener: listener}
	a.target.Store(target)
	a.serving.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			a.serving.Go(func() { a.carry(client) })
		}
	})
	return a, nil
}

// carry returns when either side has hung up. How it did so is the client's to find out.
func (a *address) carry(client net.Conn) {
	defer func() { _ = client.Close() }()
	server, err := net.Dial("tcp", a.target.Load().proxy.Listen)
	if err != nil {
		return
	}
	a.serving.Go(func() {
		_, _ = io.Copy(server, client)
		_ = server.Close()
	})
	_, _ = io.Copy(client, server)
}

// close needs the links to have been stopped, as that ends the connections.
func (a *address) close() {
	_ = a.listener.Close() // fails only if it is closed
	a.serving.Wait()
}
