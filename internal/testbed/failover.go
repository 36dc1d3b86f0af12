package testbed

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

// AwaitSuccessor returns the index of the first of some replicas to say that it is a
// primary. Other servers and Sentinels may not know it yet.
func AwaitSuccessor(ctx context.Context, replicas []Server) (successor int, err error) {
	if len(replicas) == 0 {
		return 0, errNoReplica
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	type outcome struct {
		replica int
		err     error
	}
	// Each replica is asked apart, so that a frozen one delays no other.
	outcomes := make(chan outcome, len(replicas))
	for i, replica := range replicas {
		go func() { outcomes <- outcome{i, awaitPromoted(ctx, replica)} }()
	}
	for range replicas {
		o := <-outcomes
		if o.err == nil {
			return o.replica, nil
		}
		err = errors.Join(err, o.err)
	}
	return 0, err
}

func awaitPromoted(ctx context.Context, replica Server) error {
	return Await(ctx, "a promotion", func(ctx context.Context) error {
		state, err := ReplicationOf(ctx, replica)
		if err == nil && !state.IsPrimary() {
			return fmt.Errorf("%s is still a replica", replica.Announced())
		}
		return err
	})
}

// Failover makes a planned failover, and returns as [AwaitSuccessor] does. It calls ask to
// begin one, and again if that one is refused or given up.
func Failover(ctx context.Context, replicas []Server, ask func(context.Context) error) (successor int, err error) {
	if len(replicas) == 0 {
		return 0, errNoReplica
	}
	for range Patience / plannedTimeout {
		if err := Await(ctx, "a planned failover to begin", ask); err != nil {
			return 0, err
		}
		limited, cancel := context.WithTimeout(ctx, plannedTimeout)
		successor, err = AwaitSuccessor(limited, replicas)
		cancel()
		if err == nil {
			return successor, nil
		}
	}
	return 0, fmt.Errorf("every planned failover was given up; the last: %w", err)
}
