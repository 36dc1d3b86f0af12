package deploy

import (
	"context"
	"fmt"

	"github.com/goredlock/go-redlock/internal/testbed"
)

// AwaitSuccessor returns the index of the first replica of s to say that it is a
// primary. Other servers and Sentinels may not know it yet.
func (d *Deployment) AwaitSuccessor(ctx context.Context, s Shard) (primary int, err error) {
	successor, err := testbed.AwaitSuccessor(ctx, testbed.Pick(d.Servers, s.Replicas...))
	if err != nil {
		return 0, fmt.Errorf("a successor to server %d: %w", s.Primary, err)
	}
	return s.Replicas[successor], nil
}

// Failover makes a planned failover, and returns as [Deployment.AwaitSuccessor] does.
// In a Sentinel group, the old primary goes on taking writes until it is demoted.
func (d *Deployment) Failover(ctx context.Context, s Shard) (primary int, err error) {
	ask := func(ctx context.Context) error { return d.layout.askForFailover(ctx, s) }
	successor, err := testbed.Failover(ctx, testbed.Pick(d.Servers, s.Replicas...), ask)
	if err != nil {
		return 0, err
	}
	return s.Replicas[successor], nil
}

// Promotions returns how many replicas have been promoted so far, by plan or not. It
// asks no server. The count can lag by some milliseconds, so read it after Settle.
func (d *Deployment) Promotions(context.Context) (count int, err error) {
	for _, s := range d.Servers {
		count += len(s.Promotions())
	}
	return count, nil
}
