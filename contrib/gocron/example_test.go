package redlockgocron_test

import (
	"fmt"
	"log"
	"time"

	"github.com/go-co-op/gocron/v2"

	redlockgocron "github.com/goredlock/go-redlock/contrib/gocron"
	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/redlocktest"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}

func ExampleLocker() {
	nodes := must(redlocktest.Listen(3))
	defer nodes.Close()
	client := must(redlock.Open(nodes.Addrs()))
	defer func() { _ = client.Close() }()

	// The schedulers fire less than 30 s apart.
	locker := must(redlockgocron.NewLocker(client, 30*time.Second))
	scheduler := must(gocron.NewScheduler(gocron.WithDistributedLocker(locker)))
	defer func() { _ = scheduler.Shutdown() }()

	held := make(chan bool, 1)
	must(scheduler.NewJob(gocron.CronJob("0 * * * *", false), gocron.NewTask(func() {
		ctx := locker.Context("report") // ends if the lock is lost
		held <- ctx.Err() == nil
	}), gocron.WithName("report"), gocron.WithStartAt(gocron.WithStartImmediately())))
	scheduler.Start()
	fmt.Println("ran under the lock:", <-held)
	// Output: ran under the lock: true
}

func ExampleElector() {
	nodes := must(redlocktest.Listen(3))
	defer nodes.Close()
	client := must(redlock.Open(nodes.Addrs()))
	defer func() { _ = client.Close() }()

	elector := redlockgocron.NewElector(client, "scheduler")
	defer func() { _ = elector.Close() }()
	scheduler := must(gocron.NewScheduler(gocron.WithDistributedElector(elector)))
	defer func() { _ = scheduler.Shutdown() }()

	leads := make(chan bool, 1)
	must(scheduler.NewJob(gocron.DurationJob(time.Hour), gocron.NewTask(func() {
		ctx := elector.Context() // ends if leadership is lost
		leads <- ctx.Err() == nil
	}), gocron.WithSingletonMode(gocron.LimitModeReschedule), gocron.WithStartAt(gocron.WithStartImmediately())))
	scheduler.Start()
	fmt.Println("ran on the leader:", <-leads)
	// Output: ran on the leader: true
}
