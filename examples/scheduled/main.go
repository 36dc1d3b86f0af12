// Command scheduled plays a night in the life of an hourly job. One instance's run
// fails, and another that stands by takes over. Then all are down for three hours, and
// the first that is back catches up. At the end it prints the job's history.
package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/goredlock/go-redlock/examples/internal/example"
	"github.com/goredlock/go-redlock/examples/internal/locks"
	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/job"
)

const (
	settings = `{"report": {"ttl": "5s", "max_hold": "30m", "enabled": true}}`
	period   = time.Hour
)

var errMail = errors.New("the mail server is down")

func main() { example.Main(run) }

// instance is one copy of a service.
type instance struct {
	client     *redlock.Client
	job, label string
	policy     *job.Policy
	send       func(ctx context.Context, tick time.Time) error
}

// fire is what an instance's scheduler calls.
func (in instance) fire(ctx context.Context, tick time.Time) (job.Outcome, error) {
	return job.Once(ctx, in.client, in.job, tick, func(ctx context.Context) error { return in.send(ctx, tick) },
		job.WithStandBy(period), job.WithPolicy(in.policy), job.WithLockOptions(redlock.WithLabel(in.label)))
}

func run(ctx context.Context, client *redlock.Client, out io.Writer) error {
	var config struct{ Report job.Policy }
	if err := json.Unmarshal([]byte(settings), &config); err != nil {
		return err
	}
	// A name of its own, as real nodes would remember the last time that this was played.
	name := string(locks.Report) + "/" + rand.Text()
	midnight := job.Tick(time.Now(), 24*time.Hour, time.UTC).AddDate(0, 0, -1)
	b := instance{client, name, "b", &config.Report, func(context.Context, time.Time) error { return nil }}

	var standBy sync.WaitGroup
	var standByErr error
	a := instance{client, name, "a", &config.Report, func(context.Context, time.Time) error {
		standBy.Go(func() { _, standByErr = b.fire(ctx, midnight) }) // b fires while a is at work
		time.Sleep(50 * time.Millisecond)
		return errMail
	}}
	if _, err := a.fire(ctx, midnight); !errors.Is(err, errMail) {
		return err
	}
	standBy.Wait()
	if err := errors.Join(standByErr, b.catchUp(ctx, midnight.Add(3*period))); err != nil {
		return err
	}

	runs, err := job.History(ctx, client, name)
	if err != nil {
		return err
	}
	for _, r := range runs {
		line := fmt.Sprintf("%s %s on %s %s", r.Tick.Format("15:04"), r.State, r.Label, r.Error)
		if _, err := fmt.Fprintln(out, strings.TrimSpace(line)); err != nil {
			return err
		}
	}
	return nil
}
