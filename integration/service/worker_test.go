package service

import (
	"context"
	"io"
	"os"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9/logging"

	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/election"
	"github.com/goredlock/go-redlock/redlock/partition"
)

// workerEnv makes the test binary a worker of a fleet, and has its nodes.
const workerEnv = "REDLOCK_TEST_WORKER"

const (
	parts      = 64
	writeEvery = 200 * time.Millisecond
)

// runWorker sets no option but its label, and leaves when its input ends.
func runWorker(nodes string) {
	logging.Disable()
	in := &instance{config: config{Label: strconv.Itoa(os.Getpid())}}
	client, err := redlock.Open([]string{nodes})
	check(err)
	ctx, leave := context.WithCancel(context.Background())
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		leave()
	}()
	check(partition.Run(ctx, client, "tenants", parts, func(ctx context.Context, part int, term int64) error {
		for began := time.Now(); ctx.Err() == nil; {
			time.Sleep(writeEvery) // a stop comes between the look at ctx and the write
			in.report(event{Kind: wrote, Part: part, From: began, To: time.Now(), Leader: election.State{Term: term}})
		}
		return nil
	}, redlock.WithLabel(in.Label)))
	in.report(event{Kind: left})
	time.Sleep(5 * time.Minute) // until it is killed
}
