package chaos

import (
	"context"
	"errors"
	"sync"

	"github.com/goredlock/go-redlock/integration/chaos/faults"
	"github.com/goredlock/go-redlock/integration/chaos/history"
	"github.com/goredlock/go-redlock/integration/chaos/network"
	"github.com/goredlock/go-redlock/integration/chaos/nodes"
	"github.com/goredlock/go-redlock/integration/chaos/resource"
	"github.com/goredlock/go-redlock/integration/chaos/schedule"
	"github.com/goredlock/go-redlock/integration/chaos/worker"
)

// stage is the servers, links, resource and workers of one run.
type stage struct {
	faults.Target
	resource *resource.Server
}

// open starts everything. Call close even if it fails.
func (s *stage) open(ctx context.Context, backend nodes.Backend, seed uint64, fail func(error)) (err error) {
	s.Recorder, s.Servers = new(history.Recorder), make([]*nodes.Server, schedule.Nodes)
	err = together(schedule.Nodes, func(n int) (err error) {
		s.Servers[n], err = nodes.NewServer(ctx, backend)
		return err
	})
	if err != nil {
		return err
	}
	var addrs []string
	for _, server := range s.Servers {
		addrs = append(addrs, server.Addr())
	}
	if s.Mesh, err = network.NewMesh(schedule.Workers, addrs); err != nil {
		return err
	}
	s.Clock = history.NewClock()
	if s.resource, err = resource.Serve(s.Clock); err != nil {
		return err
	}
	for w := range schedule.Workers {
		config := worker.Config{Index: w, Seed: seed, Clock: s.Clock, Nodes: s.Mesh.Addrs(w), Resource: s.resource.Addr()}
		process, err := worker.Start(config, s.Recorder, fail)
		if err != nil {
			return err
		}
		s.Workers = append(s.Workers, process)
	}
	return nil
}

func (s *stage) close() error {
	for _, w := range s.Workers {
		w.Kill()
	}
	err := together(len(s.Servers), func(n int) error {
		if s.Servers[n] == nil {
			return nil
		}
		return s.Servers[n].Close()
	})
	if s.Mesh != nil {
		s.Mesh.Close()
	}
	if s.resource != nil {
		err = errors.Join(err, s.resource.Close())
	}
	return err
}

// together runs f(0) to f(n-1) at once, and returns all of their errors.
func together(n int, f func(int) error) error {
	errs := make([]error, n)
	var group sync.WaitGroup
	for i := range n {
		group.Go(func() { errs[i] = f(i) })
	}
	group.Wait()
	return errors.Join(errs...)
}
