package nodes

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/goredlock/go-redlock/internal/redisproc"
)

// Processes is the backend that runs the local redis-server.
type Processes struct{}

func (Processes) String() string { return "processes" }

// Close implements [Backend].
func (Processes) Close() error { return nil }

// NewNode implements [Backend].
func (Processes) NewNode(context.Context) (Node, error) {
	dir, err := os.MkdirTemp("", "redlock-chaos-")
	if err != nil {
		return nil, err
	}
	server, err := redisproc.Start(append([]string{"--dir", dir}, replicateInMemory...)...)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return &process{server, dir}, nil
}

type process struct {
	server *redisproc.Server
	dir    string // outlives restarts, for the snapshot
}

func (p *process) Addr() string                 { return p.server.Addr() }
func (p *process) Kill(context.Context) error   { return p.server.Kill() }
func (p *process) Start(context.Context) error  { return p.server.Restart() }
func (p *process) Pause(context.Context) error  { return p.server.Freeze() }
func (p *process) Resume(context.Context) error { return p.server.Thaw() }

func (p *process) DropSnapshot(context.Context) error {
	return os.Remove(filepath.Join(p.dir, snapshotFile))
}

func (p *process) Close() error {
	p.server.Close()
	return os.RemoveAll(p.dir)
}
