package job_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/job"
	"github.com/goredlock/go-redlock/redlock/redlocktest"
)

// open stands in for redlock.Open on real servers.
func open() (client *redlock.Client, stop func()) {
	nodes, err := redlocktest.Listen(1)
	if err != nil {
		log.Fatal(err)
	}
	if client, err = redlock.Open(nodes.Addrs()); err != nil {
		log.Fatal(err)
	}
	return client, func() { _ = client.Close(); nodes.Close() }
}

func ExampleOnce() {
	client, stop := open()
	defer stop()

	tick := job.Tick(time.Now(), time.Hour, time.UTC)
	for range 2 { // as two instances would
		fmt.Println(job.Once(context.Background(), client, "report", tick, func(context.Context) error {
			fmt.Println("sending the report")
			return nil
		}, job.WithStandBy(time.Hour)))
	}
	// Output:
	// sending the report
	// ran <nil>
	// already done <nil>
}

func ExampleHistory() {
	client, stop := open()
	defer stop()

	ctx, tick := context.Background(), job.Tick(time.Now(), time.Hour, time.UTC)
	for _, result := range []error{errors.New("the mail server is down"), nil} {
		_, _ = job.Once(ctx, client, "report", tick, func(context.Context) error { return result })
	}
	runs, err := job.History(ctx, client, "report")
	if err != nil {
		fmt.Println(err)
	}
	for _, run := range runs {
		fmt.Printf("%s %q\n", run.State, run.Error)
	}
	// Output:
	// succeeded ""
	// failed "the mail server is down"
}

func ExampleTick() {
	early := time.Date(2026, 5, 6, 9, 59, 58, 0, time.UTC)
	late := early.Add(20 * time.Minute)
	fmt.Println(job.Tick(early, time.Hour, time.UTC))
	fmt.Println(job.Tick(late, time.Hour, time.UTC))
	// Output:
	// 2026-05-06 10:00:00 +0000 UTC
	// 2026-05-06 10:00:00 +0000 UTC
}

func ExampleGuard() {
	client, stop := open()
	defer stop()

	invoice := job.Guard(client,
		func(customer int) string { return fmt.Sprint("customer/", customer) },
		func(_ context.Context, customer int) (string, error) { return fmt.Sprint("invoiced ", customer), nil })
	fmt.Println(invoice(context.Background(), 7))
	// Output: invoiced 7 <nil>
}

func ExamplePolicy() {
	var config struct{ Report job.Policy }
	err := json.Unmarshal([]byte(`{"report": {"max_hold": "30m", "enabled": false}}`), &config)
	fmt.Println(config.Report.MaxHold, config.Report.Enabled.On(), err)
	fmt.Println(json.Unmarshal([]byte(`{"report": {"max_hold": 30}}`), &config))
	// Output:
	// 30m0s false <nil>
	// job: the duration 30 needs a unit, such as 30s or 30m
}
