// Command gocron is a user's program, for install-check. It checks that a job runs under
// a lock on the node that it is given.
package main

import (
	"log"
	"os"
	"time"

	"github.com/go-co-op/gocron/v2"

	redlockgocron "github.com/goredlock/go-redlock/contrib/gocron"
	"github.com/goredlock/go-redlock/redlock"
)

func main() {
	client := must(redlock.Open(os.Args[1:], redlock.WithNodeTimeout(5*time.Second)))
	locker := must(redlockgocron.NewLocker(client, 10*time.Millisecond))
	scheduler := must(gocron.NewScheduler(gocron.WithDistributedLocker(locker)))
	name, held := time.Now().String(), make(chan error) // an earlier run leaves its lock behind
	task := gocron.NewTask(func() { held <- locker.Context(name).Err() })
	must(scheduler.NewJob(gocron.DurationJob(100*time.Millisecond), task, gocron.WithName(name)))
	scheduler.Start()
	select {
	case err := <-held:
		if err != nil {
			log.Fatalf("the job ran without its lock: %v", err)
		}
	case <-time.After(30 * time.Second):
		log.Fatal("the job did not run")
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
