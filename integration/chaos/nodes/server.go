package nodes

import (
	"context"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/goredlock/go-redlock/internal/testbed"
)

const answerTimeout = 30 * time.Second

// Server is a node with a connection of the harness's own, past the proxies.
type Server struct {
	Node
	// Started is no earlier than the start of the running process.
	Started time.Time
	admin   *redis.Client
}

// NewServer starts a node and waits until it answers.
func NewServer(ctx context.Context, backend Backend) (*Server, error) {
	node, err := backend.NewNode(ctx)
	if err != nil {
		return nil, err
	}
	return serve(ctx, node)
}

func serve(ctx context.Context, node Node) (*Server, error) {
	s := &Server{Node: node, admin: redis.NewClient(&redis.Options{
		Addr: node.Addr(), ReadTimeout: answerTimeout, DialerRetries: 1, MaxRetries: -1, PoolSize: 1000,
		ContextTimeoutEnabled: true,
	})}
	if err := s.await(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Start brings the server back after Kill, and waits until it answers.
func (s *Server) Start(ctx context.Context) error {
	if err := s.Node.Start(ctx); err != nil {
		return err
	}
	return s.await(ctx)
}

func (s *Server) await(ctx context.Context) error {
	err := testbed.Await(ctx, s.Addr()+" to answer", func(ctx context.Context) error { return s.admin.Ping(ctx).Err() })
	if err == nil {
		s.Started = time.Now()
	}
	return err
}

// Admin returns the harness's own client, which obeys a context's deadline.
func (s *Server) Admin() *redis.Client { return s.admin }

// Save takes a snapshot, which the next start loads.
func (s *Server) Save(ctx context.Context) error { return s.admin.Save(ctx).Err() }

// FlushScripts empties the script cache.
func (s *Server) FlushScripts(ctx context.Context) error { return s.admin.ScriptFlush(ctx).Err() }

// Close removes the node.
func (s *Server) Close() error { return errors.Join(s.admin.Close(), s.Node.Close()) }
