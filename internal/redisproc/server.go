// Package redisproc runs throwaway redis-server processes on loopback, for
// tests, benchmarks and the demo, and can freeze, kill and restart them.
package redisproc

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"time"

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

// oldEnough is the uptime from which a server grants locks with the default options.
const oldEnough = 12 * time.Second

// Start runs a server without persistence on a free loopback port, and returns
// once it answers. The args are added to its command line, as in
// Start("--maxmemory", "1mb"). On Linux the server dies with this process.
//
// The server reports an uptime of an hour, so that no lock has to wait for it.
// That takes Linux and a C compiler. Without them, Start waits until the server
// has been up for 12 s.
func Start(args ...string) (*Server, error) {
	if library, err := agedLibrary(); err == nil {
		return start(args, preloading(library))
	}
	server, err := StartYoung(args...)
	if err == nil {
		time.Sleep(oldEnough)
	}
	return server, err
}

// StartYoung is Start for a server that reports its true uptime. It never waits.
func StartYoung(args ...string) (*Server, error) { return start(args, nil) }

// StartAhead is Start for a server whose clock is some whole seconds ahead, until it is
// restarted. Without Linux and a C compiler, the error is [errors.ErrUnsupported].
func StartAhead(ahead time.Duration, args ...string) (*Server, error) {
	library, err := compile(fmt.Sprintf("#define AHEAD %d\n%s", ahead/time.Second, clockSource))
	if err != nil {
		return nil, err
	}
	return start(args, preloading(library))
}

func start(args, env []string) (*Server, error) {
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
		if proc, err = launch(binary, port, args, env); err == nil {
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
func StartN(n int, args ...string) ([]*Server, error) { return startN(n, Start, args) }

// StartYoungN is StartN for servers that report their true uptime.
func StartYoungN(n int, args ...string) ([]*Server, error) { return startN(n, StartYoung, args) }

func startN(n int, startOne func(...string) (*Server, error), args []string) ([]*Server, error) {
	servers := make([]*Server, n)
	var group errgroup.Group
	for i := range servers {
		group.Go(func() (err error) {
			servers[i], err = startOne(args...)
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
// same port. Its uptime starts from zero.
func (s *Server) Restart() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return errors.New("redisproc: the server is closed")
	}
	err := s.kill()
	if err == nil {
		s.proc, err = launch(s.binary, s.port, s.args, nil)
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
