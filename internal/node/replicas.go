package node

import (
	"time"

	"github.com/goredlock/go-redlock/internal/pause"
	"github.com/goredlock/go-redlock/internal/transport"
	"github.com/goredlock/go-redlock/scripts"
)

// keepIdleWaiter is how long the connection that waits for replicas is kept without work.
const keepIdleWaiter = 2 * time.Second

// replicaWait is the callers that wait for a server's replicas. WAIT blocks its connection, so it
// has one of its own, where it holds up no renewal. One WAIT serves all who came before it.
type replicaWait struct {
	callers []func()
	write   transport.Command // the latest caller's
	wake    chan struct{}     // nil unless a goroutine serves them
}

// AwaitReplicas calls done once the server's replicas have all that it has now, or have had their time.
// WAIT counts from its own connection's last write, so write is sent there first.
func (s *Server) AwaitReplicas(key string, write scripts.Call, done func()) {
	s.mu.Lock()
	open := s.health != closed
	if w := &s.replicaWait; open {
		w.callers, w.write = append(w.callers, done), transport.Command{Key: key, Call: write, Assurances: transport.Assurances{Replicated: true}}
		if w.wake == nil {
			w.wake = make(chan struct{}, 1)
			s.node.set.running.Go(s.waitForReplicas)
		}
		pause.Signal(w.wake)
	}
	s.mu.Unlock()
	if !open {
		done()
	}
}

func (s *Server) waitForReplicas() {
	ctx, conn := s.node.set.ctx, s.node.Connect(s.shard, nil)
	defer conn.Close()
	for idle := false; ; {
		s.mu.Lock()
		w := s.replicaWait
		s.replicaWait.callers = nil
		ends := idle && w.callers == nil
		if ends {
			s.replicaWait = replicaWait{}
		}
		s.mu.Unlock()
		if ends {
			return
		}
		if w.callers != nil {
			// If this fails the callers go on too: they wait for a bounded time, and put their records back.
			_, _ = conn.Exchange(ctx, []transport.Command{w.write}, make([]transport.Result, 1))
		}
		for _, done := range w.callers {
			done()
		}
		idle = pause.For(ctx, w.wake, keepIdleWaiter) || ctx.Err() != nil
	}
}
