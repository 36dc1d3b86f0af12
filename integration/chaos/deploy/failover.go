package deploy

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// plannedTimeout is when a planned failover is asked for again. A Cluster gives up
// on one after 5 s and a Sentinel sooner, and neither tells who asked.
const plannedTimeout = 6 * time.Second

var errNoReplica = errors.New("the shard has no replica")

// AwaitSuccessor returns the index of the first replica of s to say that it is a
// primary. Other servers and Sentinels may not know it yet.
func (d *Deployment) AwaitSuccessor(ctx context.Context, s Shard) (primary int, err error) {
	if len(s.Replicas) == 0 {
		return 0, errNoReplica
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	type outcome struct {
		replica int
		err     error
	}
	// Each replica is asked apart, so that a frozen one delays no other.
	outcomes := make(chan outcome, len(s.Replicas))
	what := fmt.Sprintf("a successor to server %d", s.Primary)
	for _, i := range s.Replicas {
		go func() {
			outcomes <- outcome{i, await(ctx, what, func(ctx context.Context) error { return d.checkPromoted(ctx, i) })}
		}()
	}
	for range s.Replicas {
		o := <-outcomes
		if o.err == nil {
			return o.replica, nil
		}
		err = errors.Join(err, o.err)
	}
	return 0, err
}

func (d *Deployment) checkPromoted(ctx context.Context, server int) error {
	state, err := replicationOf(ctx, d.Servers[server])
	if err == nil && !state.isPrimary() {
		return fmt.Errorf("server %d is still a replica", server)
	}
	return err
}

// Failover makes a planned failover, and returns as [Deployment.AwaitSuccessor] does.
// In a Sentinel group, the old primary goes on taking writes until it is demoted.
func (d *Deployment) Failover(ctx context.Context, s Shard) (primary int, err error) {
	if len(s.Replicas) == 0 {
		return 0, errNoReplica
	}
	for range patience / plannedTimeout {
		err = await(ctx, "a planned failover to begin", func(ctx context.Context) error { return d.layout.askForFailover(ctx, s) })
		if err != nil {
			return 0, err
		}
		limited, cancel := context.WithTimeout(ctx, plannedTimeout)
		primary, err = d.AwaitSuccessor(limited, s)
		cancel()
		if err == nil {
			return primary, nil
		}
	}
	return 0, fmt.Errorf("every planned failover was given up; the last: %w", err)
}

// Promotions returns how many replicas have been promoted so far, by plan or not. It
// asks no server. The count can lag by some milliseconds, so read it after Settle.
func (d *Deployment) Promotions(context.Context) (count int, err error) {
	for _, s := range d.Servers {
		count += len(s.Promotions())
	}
	return count, nil
}
