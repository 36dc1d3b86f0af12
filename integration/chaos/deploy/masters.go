package deploy

import (
	"context"
	"errors"

	"github.com/goredlock/go-redlock/integration/chaos/nodes"
)

const masterCount = 5

// masters is the layout of independent servers. Any beyond the count are spares.
type masters struct{ count int }

func (d *Deployment) startMasters(ctx context.Context, backend nodes.Backend, count, spares int) (err error) {
	d.layout = masters{count}
	d.Servers, err = startServers(count+spares, func() (*nodes.Server, error) { return nodes.NewServer(ctx, backend) })
	return err
}

func (m masters) shards(context.Context) ([]Shard, error) {
	shards := make([]Shard, m.count)
	for i := range shards {
		shards[i].Primary = i
	}
	return shards, nil
}

func (masters) settle(context.Context) error { return nil }

func (masters) askForFailover(context.Context, Shard) error {
	return errors.New("independent masters do not fail over")
}
