// Command scheduled runs a job on one of two instances. The first run fails, and the instance
// that stands by takes over. Then both are down for a while, and the first that is back catches
// up. At the end it prints the job's history.
package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/goredlock/go-redlock/examples/internal/example"
	"github.com/goredlock/go-redlock/examples/internal/locks"
	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/job"
)

// A real job would have a schedule such as "CRON_TZ=Europe/Paris 0 3 * * *".
const (
	schedule = "@every 1s"
	period   = time.Second
)

func main() { example.Main(run) }

func run(ctx context.Context, client *redlock.Client, out io.Writer) error {
	// A name of its own, as real nodes would remember the last time that this was played.
	name := string(locks.Report) + "/" + rand.Text()
	var mailWorks atomic.Bool
	send := func(context.Context, time.Time) error {
		if worked := mailWorks.Swap(true); !worked {
			return errors.New("the mail server is down")
		}
		return nil
	}
	// serve is what each instance of a service does, until it is stopped.
	serve := func(until time.Time) error {
		ctx, stop := context.WithDeadline(ctx, until)
		defer stop()
		return job.Schedule(ctx, client, name, schedule, send, job.WithCatchUp(time.Hour))
	}

	first := time.Now().Truncate(period).Add(period)
	time.Sleep(time.Until(first.Add(period / 2)))
	var instances errgroup.Group
	for range 2 {
		instances.Go(func() error { return serve(first.Add(period * 19 / 10)) })
	}
	if err := instances.Wait(); err != nil {
		return err
	}
	time.Sleep(time.Until(first.Add(period * 31 / 10)))
	if err := serve(first.Add(period * 39 / 10)); err != nil {
		return err
	}

	runs, err := job.History(ctx, client, name)
	if err != nil {
		return err
	}
	for _, r := range slices.Backward(runs) {
		line := fmt.Sprintf("tick %d %s %s", r.Tick.Sub(first)/period, r.State, r.Error)
		if _, err := fmt.Fprintln(out, strings.TrimSpace(line)); err != nil {
			return err
		}
	}
	return nil
}
