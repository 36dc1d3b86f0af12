// Package resource is what the locks protect: a store that checks fencing tokens,
// and a mailbox through which workers hand locks over.
package resource

import (
	"net"
	"net/rpc"
	"slices"
	"sync"

	"github.com/goredlock/go-redlock/integration/chaos/history"
)

// Parcel is a detached lock.
type Parcel struct{ Name, Hold, Handle string }

// Store is the state behind a [Server]. Its exported methods are remote calls.
type Store struct {
	clock history.Clock

	mu      sync.Mutex
	highest map[string]history.Write
	writes  []history.Write
	parcels map[string][]Parcel
}

// Write accepts a write unless its name has seen a higher token.
func (s *Store) Write(w history.Write, _ *struct{}) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	w.At = s.clock.Now()
	if highest := s.highest[w.Name]; w.Token < highest.Token {
		w.RefusedFor = highest.Hold
	} else {
		s.highest[w.Name] = w
	}
	s.writes = append(s.writes, w)
	return nil
}

// Post replaces the content of a name's mailbox with two copies of p, as a queue that
// delivers twice would. Only one of them may resume.
func (s *Store) Post(p Parcel, _ *struct{}) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.parcels[p.Name] = []Parcel{p, p}
	return nil
}

// Collect takes a parcel from a name's mailbox, if there is one.
func (s *Store) Collect(name string, p *Parcel) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if waiting := s.parcels[name]; len(waiting) > 0 {
		*p, s.parcels[name] = waiting[0], waiting[1:]
	}
	return nil
}

// Server serves a store on loopback.
type Server struct {
	store    Store
	listener net.Listener
	serving  sync.WaitGroup
}

// Serve starts a server with an empty store.
func Serve(clock history.Clock) (*Server, error) {
	s := &Server{store: Store{clock: clock, highest: map[string]history.Write{}, parcels: map[string][]Parcel{}}}
	calls := rpc.NewServer()
	err := calls.Register(&s.store)
	if err == nil {
		s.listener, err = net.Listen("tcp", "127.0.0.1:0")
	}
	if err != nil {
		return nil, err
	}
	s.serving.Go(func() {
		for {
			conn, err := s.listener.Accept()
			if err != nil {
				return
			}
			s.serving.Go(func() { calls.ServeConn(conn) })
		}
	})
	return s, nil
}

// Addr returns the address for [Dial].
func (s *Server) Addr() string { return s.listener.Addr().String() }

// Writes returns every write so far, in order.
func (s *Server) Writes() []history.Write {
	s.store.mu.Lock()
	defer s.store.mu.Unlock()
	return slices.Clone(s.store.writes)
}

// Close stops listening, and waits until the clients have gone.
func (s *Server) Close() error {
	defer s.serving.Wait()
	return s.listener.Close()
}
