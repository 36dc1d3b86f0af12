//go:build !oldest

package main

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"time"

	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/job"
	"github.com/goredlock/go-redlock/redlock/pace"
)

func init() {
	laterVerbs["attempt"] = attempt
	laterVerbs["history"] = history
	laterVerbs["try"] = try
}

// attempt runs a job that fails. It takes NAME TICK MAX-ATTEMPTS.
func attempt(ctx context.Context, c *redlock.Client, args []string) (any, error) {
	fail := func(context.Context) error { return errors.New("the job failed") }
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
