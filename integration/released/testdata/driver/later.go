//go:build !oldest

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/election"
	"github.com/goredlock/go-redlock/redlock/job"
	"github.com/goredlock/go-redlock/redlock/pace"
)

func init() {
	laterVerbs["attempt"] = attempt
	laterVerbs["history"] = history
	laterVerbs["try"] = try
	laterVerbs["pace"] = paced
	laterVerbs["watch"] = watch
}

// attempt runs a job that fails. It takes NAME TICK MAX-ATTEMPTS.
func attempt(ctx context.Context, c *redlock.Client, args []string) (any, error) {
	fail := func(context.Context) error { return errors.New("the job failed:\n2 of 3 rows") }
	return job.Once(ctx, c, args[0], must(time.Parse(time.RFC3339, args[1])), fail, job.WithMaxAttempts(must(strconv.Atoi(args[2]))))
}

// history takes NAME, and returns JSON.
func history(ctx context.Context, c *redlock.Client, args []string) (any, error) {
	runs, err := job.History(ctx, c, args[0])
	return string(must(json.Marshal(runs))), err
}

// try takes NAME BURST. The limit is too slow to refill during a test.
func try(ctx context.Context, c *redlock.Client, args []string) (any, error) {
	_, err := pace.Try(ctx, c, args[0], pace.Limit{Events: 1, Per: time.Minute, Burst: must(strconv.Atoi(args[1]))})
	if errors.Is(err, pace.ErrLimited) {
		return "limited", nil
	}
	return "admitted", err
}

// paced waits for some events of a limit, one after another. It takes NAME EVENTS-PER-SECOND BURST COUNT.
func paced(ctx context.Context, c *redlock.Client, args []string) (any, error) {
	limit := pace.Limit{Events: must(strconv.Atoi(args[1])), Per: time.Second, Burst: must(strconv.Atoi(args[2]))}
	for range must(strconv.Atoi(args[3])) {
		if err := pace.Wait(ctx, c, args[0], limit); err != nil {
			return nil, err
		}
	}
	return "", nil
}

// watch takes NAME COUNT, and returns the first so many states of an election.
func watch(ctx context.Context, c *redlock.Client, args []string) (any, error) {
	var states []election.State
	for state := range election.Watch(ctx, c, args[0]) {
		states = append(states, state)
		if len(states) == must(strconv.Atoi(args[1])) {
			break
		}
	}
	return fmt.Sprint(states), nil
}
