package chaos

import (
	"context"
	"errors"

	"github.com/goredlock/go-redlock/integration/chaos/deploy"
	"github.com/goredlock/go-redlock/integration/chaos/faults"
	"github.com/goredlock/go-redlock/integration/chaos/history"
	"github.com/goredlock/go-redlock/integration/chaos/network"
	"github.com/goredlock/go-redlock/integration/chaos/resource"
	"github.com/goredlock/go-redlock/integration/chaos/schedule"
	"github.com/goredlock/go-redlock/integration/chaos/worker"
	"github.com/goredlock/go-redlock/integration/chaos/workload"
)

// stage is the servers, links, resource and workers of one run.
type stage struct {
	faults.Target
	resource *resource.Server
}

// open starts everything but the workers. Call close even if it fails.
func (s *stage) open(ctx context.Context, p Plan, fail func(error)) (err error) {
	s.Recorder, s.Fail, s.Lives = history.NewRecorder(p.Made), fail, workload.LongestTTLs(p.Width)
	if s.Deployment, err = deploy.Start(ctx, p.Backend, p.Setup.Servers); err != nil {
		return err
	}
	var addrs []string
	for _, server := range s.All() {
		addrs = append(addrs, server.Addr())
	}
	if s.Mesh, err = network.NewMesh(faults.Rows, addrs); err != nil {
		return err
	}
	if s.Program, err = p.Program(); err != nil {
		return err
	}
	s.Clock = history.NewClock()
	for server := range s.Servers { // they are as young as if they had just restarted
		s.Lapses = append(s.Lapses, history.Lapse{Cause: history.Restart, Server: server})
	}
	if s.resource, err = resource.Serve(s.Clock); err != nil {
		return err
	}
	s.Config = worker.Config{
		Client: history.Client{Version: p.Version, Acks: p.Setup.Acks}, Seed: p.Seed, Clock: s.Clock,
		Resource: s.resource.Addr(), Width: p.Width, Horizon: p.Horizon,
	}
	return nil
}

func (s *stage) startWorkers(ctx context.Context) error {
	for row := range schedule.Workers {
		process, err := s.StartWorker(ctx, row, nil)
		if err != nil {
			return err
		}
		s.Workers = append(s.Workers, process)
	}
	return nil
}

func (s *stage) close() (err error) {
	for _, w := range s.Workers {
		w.Kill()
	}
	if s.Deployment != nil {
		err = s.Close()
	}
	if s.Mesh != nil {
		s.ClearLinks()
		s.Mesh.Close()
	}
	if s.resource != nil {
		err = errors.Join(err, s.resource.Close())
	}
	return err
}
