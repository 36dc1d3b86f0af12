// Package worker is a client process of a chaos run, and its parent's handle on it.
package worker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"runtime"
	"sync"
	"time"

	"github.com/redis/go-redis/v9/logging"
	"golang.org/x/sync/errgroup"

	"github.com/goredlock/go-redlock/integration/chaos/history"
	"github.com/goredlock/go-redlock/integration/chaos/resource"
	"github.com/goredlock/go-redlock/integration/chaos/workload"
	"github.com/goredlock/go-redlock/redlock"
)

// Role is the child role whose main function is [Main].
const Role = "worker"

// longestRest is the most that a workload waits between attempts.
const longestRest = 250 * time.Millisecond

// Config is what a worker is told.
type Config struct {
	Index    int
	Life     int // how often this worker has been replaced
	Seed     uint64
	Clock    history.Clock
	Nodes    []string
	Resource string
}

// report is a line of a worker's output: a hold as it now stands, or else word
// that all work has stopped.
type report struct{ Hold *history.Hold }

type worker struct {
	Config
	env workload.Env

	mu  sync.Mutex
	out *json.Encoder
}

// Main runs every workload until standard input has a byte. It then keeps its
// client open, so that a stray renewal would show, until standard input ends.
func Main(config string) error {
	// On one thread, the library's timers cannot be starved while ours run.
	runtime.GOMAXPROCS(1)
	logging.Disable()

	w := &worker{out: json.NewEncoder(os.Stdout)}
	err := json.Unmarshal([]byte(config), &w.Config)
	if err != nil {
		return err
	}
	if w.env.Resource, err = resource.Dial(w.Resource); err != nil {
		return err
	}
	if w.env.Locks, err = redlock.Open(w.Nodes, redlock.WithDefaults(redlock.WithTTL(workload.TTL))); err != nil {
		return err
	}

	ctx, stop := context.WithCancel(context.Background())
	go func() {
		defer stop()
		_, _ = os.Stdin.Read(make([]byte, 1)) // an error means that the parent has gone
	}()
	group, ctx := errgroup.WithContext(ctx)
	for i, load := range workload.Table {
		random := rand.New(rand.NewPCG(w.Seed, uint64(w.Life<<16|w.Index<<8|i)))
		group.Go(func() error { return w.loop(ctx, load, random) })
	}
	if err := errors.Join(group.Wait(), w.report(nil)); err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, os.Stdin)
	return errors.Join(err, w.env.Locks.Close())
}

func (w *worker) loop(ctx context.Context, load workload.Workload, random *rand.Rand) error {
	for n := 0; ctx.Err() == nil; n++ {
		h := history.Hold{
			ID:     fmt.Sprintf("w%d.%d/%s/%d", w.Index, w.Life, load.Name, n),
			Worker: w.Index, Workload: load.Name, Called: w.Clock.Now(),
		}
		grant, err := load.Acquire(ctx, w.env)
		if err == nil {
			h.Granted, h.Names, h.Shared, h.Resumes = w.Clock.Now(), grant.Names, grant.Shared, grant.Resumes
			work := load.Work - time.Duration(random.Int64N(int64(2*load.Work/3)))
			err = (&holder{worker: w, grant: grant, hold: h}).run(ctx, work)
		}
		if err != nil && (!errors.Is(err, redlock.ErrNotAcquired) || errors.Is(err, redlock.ErrInvalid)) {
			return fmt.Errorf("%s: %w", h.ID, err)
		}
		time.Sleep(time.Duration(random.Int64N(int64(longestRest))))
	}
	return nil
}

// report does not buffer, so all that was reported survives a kill.
func (w *worker) report(h *history.Hold) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.out.Encode(report{h})
}
