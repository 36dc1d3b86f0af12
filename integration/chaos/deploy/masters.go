package deploy

import (
	"context"
	"errors"

	"github.com/goredlock/go-redlock/integration/chaos/nodes"
)

const masterCount = 5

// masters is the layout of independent servers.
type masters struct{}

func (d *Deployment) startMasters(ctx context.Context, backend nodes.Backend) (err error) {
	d.layout = masters{}
	d.Servers, err = startServers(masterCount, func() (*nodes.Server, error) { return nodes.NewServer(ctx, backend) })
	return err
}

func (masters) shards(context.Context) ([]Shard, error) {
	shards := make([]Shard, masterCount)
	for i := range shards {
		shards[i].Primary = i
	}
	return shards, nil
}

func (masters) settle(context.Context) error { return nil }

func (masters) askForFailover(context.Context, Shard) error {
	return errors.New("independent masters do not fail over")
}
