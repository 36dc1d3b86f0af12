package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/election"
	"github.com/goredlock/go-redlock/redlock/job"
)

// laterVerbs are those that the oldest version lacks.
var laterVerbs = map[string]func(ctx context.Context, c *redlock.Client, args []string) (any, error){}

type driver struct {
	client *redlock.Client
	locks  sync.Map // by ID
	stops  sync.Map // by name: a function that ends the run or term under way, and waits for that
}

func (d *driver) run(id, verb string, args []string) (any, error) {
	ctx := context.Background()
	keep := func(lock *redlock.Lock, err error) (any, error) {
		d.locks.Store(id, lock)
		return id, err
	}
	switch verb {
	case "voters":
		return d.client.Health(ctx).Voters, nil
	case "young": // whether the first node is in a grace
		return d.client.Health(ctx).Nodes[0].Young, nil
	case "lock": // NAME[,NAME...] OPTION...
		if names := strings.Split(args[0], ","); len(names) > 1 {
			return keep(d.client.LockAll(ctx, names, options(args[1:])...))
		}
		return keep(d.client.Lock(ctx, args[0], options(args[1:])...))
	case "resume": // HANDLE OPTION...
		return keep(d.client.Resume(ctx, args[0], options(args[1:])...))
	case "unlock": // LOCK
		return "", d.lock(args[0]).Unlock(ctx)
	case "extend": // LOCK
		return "", d.lock(args[0]).Extend(ctx)
	case "until": // LOCK
		return d.lock(args[0]).Until().UnixMicro(), nil
	case "ended": // LOCK; waits for that, and fails with the cause
		held := d.lock(args[0]).Context()
		<-held.Done()
		return "", context.Cause(held)
	case "fence": // LOCK
		return d.lock(args[0]).Fence(ctx)
	case "detach": // LOCK
		return d.lock(args[0]).Detach()
	case "inspect": // NAME
		return d.inspect(ctx, args[0])
	case "settle": // NAME
		return "", d.checkSlots(ctx, args[0])
	case "list": // PREFIX
		names, err := d.client.List(ctx, args[0])
		return strings.Join(names, ","), err
	case "force": // NAME HOLD
		return "", d.client.ForceRelease(ctx, redlock.Hold{Name: args[0], ID: args[1], Remaining: time.Minute})
	case "once": // NAME TICK succeed|fail
		return d.once(ctx, args[0], must(time.Parse(time.RFC3339Nano, args[1])), args[2] == "fail")
	case "run": // NAME TICK OPTION...; returns once the run is under way
		return d.startRun(ctx, args[0], must(time.Parse(time.RFC3339Nano, args[1])), options(args[2:]))
	case "lead": // NAME OPTION...; returns the term
		return d.lead(ctx, args[0], options(args[1:]))
	case "stop": // NAME; ends a run with success, or resigns
		stop, _ := d.stops.Load(args[0])
		return "", stop.(func() error)()
	case "leader": // NAME
		return election.Leader(ctx, d.client, args[0])
	}
	if run, known := laterVerbs[verb]; known {
		return run(ctx, d.client, args)
	}
	return nil, fmt.Errorf("unknown verb %q", verb)
}

func (d *driver) lock(id string) *redlock.Lock {
	lock, _ := d.locks.Load(id)
	return lock.(*redlock.Lock)
}

// inspect returns the status as JSON, which cannot carry a node's error.
func (d *driver) inspect(ctx context.Context, name string) (string, error) {
	status, err := d.client.Inspect(ctx, name)
	for i := range status.Nodes {
		status.Nodes[i].Err = nil
	}
	return string(must(json.Marshal(status))), err
}

// checkSlots waits for every node, and fails if one has given a permit's slot to two holders.
func (d *driver) checkSlots(ctx context.Context, name string) error {
	status, err := d.client.Inspect(ctx, name)
	for _, node := range status.Nodes {
		taken := map[string]bool{}
		for _, hold := range node.Holds {
			if hold.Kind != redlock.KindPermit {
				continue
			}
			slot := strings.Split(hold.ID, ":")[1]
			if taken[slot] {
				return fmt.Errorf("slot %s has two holders: %v", slot, node.Holds)
			}
			taken[slot] = true
		}
	}
	return err
}

func (d *driver) once(ctx context.Context, name string, tick time.Time, fail bool) (job.Outcome, error) {
	return job.Once(ctx, d.client, name, tick, func(context.Context) error {
		if fail {
			return errors.New("the job failed")
		}
		return nil
	})
}

func (d *driver) startRun(ctx context.Context, name string, tick time.Time, opts []redlock.LockOption) (int64, error) {
	return d.begin(name, func(work func(context.Context, int64) error) error {
		_, err := job.Once(ctx, d.client, name, tick, func(ctx context.Context) error { return work(ctx, 0) }, job.WithLockOptions(opts...))
		return err
	})
}

func (d *driver) lead(ctx context.Context, name string, opts []redlock.LockOption) (int64, error) {
	return d.begin(name, func(work func(context.Context, int64) error) error {
		return election.Run(ctx, d.client, name, work, opts...)
	})
}

// begin starts a recipe with work that lasts until "stop", and returns the term that the work is given.
func (d *driver) begin(name string, recipe func(work func(context.Context, int64) error) error) (int64, error) {
	begun, stop, ended := make(chan int64, 1), make(chan struct{}), make(chan error, 1)
	d.stops.Store(name, func() error {
		close(stop)
		return <-ended
	})
	go func() {
		ended <- recipe(func(ctx context.Context, term int64) error {
			begun <- term
			select {
			case <-stop:
			case <-ctx.Done():
			}
			return nil
		})
	}()
	select {
	case term := <-begun:
		return term, nil
	case err := <-ended:
		return 0, errors.Join(errors.New("the work did not begin"), err)
	}
}
