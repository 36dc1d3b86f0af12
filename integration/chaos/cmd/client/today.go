//go:build !first

package main

import (
	"context"
	"errors"

	"github.com/goredlock/go-redlock/integration/chaos/worker"
	"github.com/goredlock/go-redlock/integration/chaos/workload"
	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/pace"
)

func newerOptions(config worker.Config) []redlock.Option {
	return []redlock.Option{redlock.WithReplicaAcks(config.Client.Acks)}
}

func (c client) addNewerWorkloads(workloads map[string]worker.Acquire) {
	workloads[workload.Pace] = c.tryLimit
}

func (c client) tryLimit(ctx context.Context, call worker.Call) (*worker.Grant, error) {
	_, err := pace.Try(ctx, c.locks, call.Name, pace.Limit{Events: 1, Per: workload.PaceEvery, Burst: workload.PaceBurst})
	switch {
	case err == nil:
		return &worker.Grant{Names: []string{call.Name}}, nil
	case errors.Is(err, pace.ErrLimited), errors.Is(err, redlock.ErrNoQuorum), ctx.Err() != nil:
		return nil, nil
	default:
		return nil, err
	}
}
