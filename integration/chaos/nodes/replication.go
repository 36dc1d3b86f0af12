package nodes

import (
	"context"
	"errors"
	"net"
	"slices"
	"time"

	"github.com/goredlock/go-redlock/internal/testbed"
)

var errNoNetwork = errors.New("the server is on no private network")

// Announced returns the address by which servers, Sentinels and CLUSTER SLOTS name
// the server. For one that is on no [Network], that is Addr.
func (s *Server) Announced() string {
	if p, ok := s.Node.(*peer); ok {
		return net.JoinHostPort(p.ip.String(), innerPort)
	}
	return s.Addr()
}

// Isolate cuts the server off from the others on its [Network]. They are not told:
// their connections to it fall silent. Addr keeps working.
func (s *Server) Isolate(ctx context.Context) error {
	if p, ok := s.Node.(*peer); ok {
		return p.disconnect(ctx)
	}
	return errNoNetwork
}

// Rejoin undoes Isolate.
func (s *Server) Rejoin(ctx context.Context) error {
	if p, ok := s.Node.(*peer); ok {
		return p.connect(ctx)
	}
	return errNoNetwork
}

// ReplicaOf makes a server on a [Network] follow primary, or promotes it if that is nil. It does
// not wait for the sync. The server keeps its role when it is restarted.
func (s *Server) ReplicaOf(ctx context.Context, primary *Server) (err error) {
	if primary == nil {
		err = testbed.Promote(ctx, s)
	} else {
		err = testbed.Follow(ctx, s, primary.Announced())
	}
	if err != nil {
		return err
	}
	return s.KeepRole(ctx)
}

// KeepRole makes a server on a [Network] come back from a restart in the role that it has now.
func (s *Server) KeepRole(ctx context.Context) error { return s.admin.ConfigRewrite(ctx).Err() }

// Promotions returns each time at which a server on a [Network] was promoted, over
// all its restarts. It asks the server nothing, and can lag by some milliseconds.
func (s *Server) Promotions() []time.Time {
	p, ok := s.Node.(*peer)
	if !ok {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.promotions)
}
