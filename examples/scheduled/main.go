// Command scheduled fires one tick of an hourly job three times, as three instances
// would. The first run fails, so the second runs too, and the third does not.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/goredlock/go-redlock/examples/internal/example"
	"github.com/goredlock/go-redlock/examples/internal/locks"
	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/job"
)

const settings = `{"report": {"ttl": "5s", "max_hold": "30m", "enabled": true}}`

var errMail = errors.New("the mail server is down")

func main() { example.Main(run) }

func run(ctx context.Context, client *redlock.Client, out io.Writer) error {
	var config struct{ Report job.Policy }
	if err := json.Unmarshal([]byte(settings), &config); err != nil {
		return err
	}
	tick := job.Tick(time.Now(), time.Hour, time.UTC)
	for i, result := range []error{errMail, nil, nil} {
		send := func(context.Context) error { return result }
		outcome, err := job.Once(ctx, client, string(locks.Report), tick, send, job.WithPolicy(&config.Report))
		if err != nil && !errors.Is(err, errMail) {
			return err
		}
		if _, err := fmt.Fprintf(out, "instance %d: %s, error: %v\n", i+1, outcome, err); err != nil {
			return err
		}
	}
	return nil
}
