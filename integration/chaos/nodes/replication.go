package nodes

import (
	"context"
	"errors"
	"net"
	"slices"
	"time"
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

// ReplicaOf makes the server follow primary, or promotes it if that is nil. It does
// not wait for the sync. Only a server on a [Network] keeps its role when restarted.
func (s *Server) ReplicaOf(ctx context.Context, primary *Server) (err error) {
	host, port := "no", "one"
	if primary != nil {
		if host, port, err = primary.hostPort(ctx); err != nil {
			return err
		}
	}
	if err := s.admin.Do(ctx, "replicaof", host, port).Err(); err != nil {
		return err
	}
	if _, ok := s.Node.(*peer); ok {
		return s.admin.ConfigRewrite(ctx).Err()
	}
	return nil
}

// hostPort returns where another server reaches this one.
func (s *Server) hostPort(ctx context.Context) (host, port string, err error) {
	addr := s.Announced()
	if plain, ok := s.Node.(*boxed); ok {
		if addr, err = plain.bridgeAddr(ctx); err != nil {
			return "", "", err
		}
	}
	return net.SplitHostPort(addr)
}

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
