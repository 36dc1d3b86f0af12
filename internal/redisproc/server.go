// Package redisproc runs throwaway redis-server processes on loopback, for
// tests, benchmarks and the demo, and can freeze, kill and restart them.
package redisproc

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"

	"golang.org/x/sync/errgroup"
)

// Binary returns the server to run: $REDIS_SERVER, or else redis-server on PATH.
func Binary() (string, error) {
	name := os.Getenv("REDIS_SERVER")
	if name == "" {
		name = "redis-server"
	}
	path, err := exec.LookPath(name)
	if err != nil {
		return "", fmt.Errorf("install Redis (apt-get install redis-server, brew install redis) or set REDIS_SERVER: %w", err)
	}
	return path, nil
}

// Server is a Redis server that keeps its port until Close, whether or not it
// is running. Its methods are safe for concurrent use.
type Server struct {
	binary string
	args   []string
	port   *Port

	mu     sync.Mutex
	proc   *process // nil while the server is down
	closed bool
}

var errDown = errors.New("redisproc: the server is not running")

// Start runs a server without persistence on a free loopback port, and returns
// once it answers. The args are added to its command line, as in
// Start("--maxmemory", "1mb"). On Linux the server dies with this process.
func Start(args ...string) (*Server, error) {
	binary, err := Binary()
	if err != nil {
		return nil, err
	}
	// A program that knows nothing of reservations may take the port first.
	for range 5 {
		var port *Port
		if port, err = ReservePort(); err != nil {
			return nil, err
		}
		var proc *process
		if proc, err = launch(binary, port, args); err == nil {
			return &Server{binary: binary, args: args, port: port, proc: proc}, nil
		}
		port.Release()
		if !errors.Is(err, errPortTaken) {
			break
		}
	}
	return nil, err
}

// StartN starts n servers side by side. If one fails, none is left running.
func StartN(n int, args ...string) ([]*Server, error) {
	servers := make([]*Server, n)
	var group errgroup.Group
	for i := range servers {
		group.Go(func() (err error) {
			servers[i], err = Start(args...)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		for _, s := range servers {
			if s != nil {
				s.Close()
			}
		}
		return nil, err
	}
	return servers, nil
}

// Addr returns the server's host:port.
func (s *Server) Addr() string { return s.port.Addr() }

// Freeze suspends the process. Its connections stay open and nothing answers.
// It is not supported on Windows.
func (s *Server) Freeze() error { return s.signal(freeze) }

// Thaw resumes a frozen server, which then runs what was sent meanwhile.
func (s *Server) Thaw() error { return s.signal(thaw) }

func (s *Server) signal(send func(*os.Process) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.proc == nil {
		return errDown
	}
	return send(s.proc.cmd.Process)
}

// Kill ends the process without warning, frozen or not, and waits until it is
// gone. It does nothing to a server that is down.
func (s *Server) Kill() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.kill()
}

func (s *Server) kill() error {
	if s.proc == nil {
		return nil
	}
	err := s.proc.stop()
	s.proc = nil
	return err
}

// Restart kills the server if it is running, and starts it again, empty, on the
// same port.
func (s *Server) Restart() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return errors.New("redisproc: the server is closed")
	}
	err := s.kill()
	if err == nil {
		s.proc, err = launch(s.binary, s.port, s.args)
	}
	return err
}

// Close kills the server and gives up its port. It may be called again.
func (s *Server) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	_ = s.kill() // nothing more can be done about it
	s.port.Release()
}
