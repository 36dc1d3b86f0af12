package nodes

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/goredlock/go-redlock/integration/chaos/history"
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
	s := &Server{Node: node, admin: redis.NewClient(&redis.Options{
		Addr: node.Addr(), ReadTimeout: answerTimeout, DialerRetries: 1, MaxRetries: -1, PoolSize: 1000,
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
	for deadline := time.Now().Add(answerTimeout); ; time.Sleep(20 * time.Millisecond) {
		err := s.admin.Ping(ctx).Err()
		if err == nil {
			s.Started = time.Now()
			return nil
		}
		if ctx.Err() != nil || time.Now().After(deadline) {
			return fmt.Errorf("%s does not answer: %w", s.Addr(), err)
		}
	}
}

// Save takes a snapshot, which the next start loads.
func (s *Server) Save(ctx context.Context) error { return s.admin.Save(ctx).Err() }

// FlushScripts empties the script cache.
func (s *Server) FlushScripts(ctx context.Context) error { return s.admin.ScriptFlush(ctx).Err() }

const ageKeys = `
for _, key in ipairs(redis.call('KEYS', '*')) do
  local life = redis.call('PTTL', key)
  if life >= 0 then
    redis.call('PEXPIRE', key, life - ARGV[1])
  end
end
return 0`

// AgeKeys takes d from the life of every key, as a jump of the clock would.
func (s *Server) AgeKeys(ctx context.Context, d time.Duration) error {
	return s.admin.Eval(ctx, ageKeys, nil, d.Milliseconds()).Err()
}

// Keys returns the name and life of every key.
func (s *Server) Keys(ctx context.Context) (keys []history.Key, err error) {
	const gone = -2
	names, err := s.admin.Keys(ctx, "*").Result()
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		life, err := s.admin.PTTL(ctx, name).Result()
		if err != nil {
			return nil, err
		}
		if life != gone {
			keys = append(keys, history.Key{Name: name, Life: life})
		}
	}
	return keys, nil
}

// Close removes the node.
func (s *Server) Close() error { return errors.Join(s.admin.Close(), s.Node.Close()) }
