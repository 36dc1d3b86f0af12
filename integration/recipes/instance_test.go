package recipes_test

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"sync"
	"time"

	"github.com/redis/go-redis/v9/logging"
	"golang.org/x/sync/errgroup"

	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/httplock"
	"github.com/goredlock/go-redlock/redlock/job"
)

// instanceEnv makes the test binary one instance of a fleet, on the nodes that it lists.
const instanceEnv = "REDLOCK_TEST_INSTANCE"

type recipe string

const (
	spaced  recipe = "spaced"
	once    recipe = "once"
	guard   recipe = "guard"
	reenter recipe = "reenter"
	serve   recipe = "serve"
	measure recipe = "measure" // not a recipe: reports the instance's memory
)

// work is what an instance does under the lock. By default it takes a millisecond.
type work string

const (
	block   work = "block" // until the next order, or the end of its context
	fail    work = "fail"
	explode work = "panic"
	exit    work = "exit" // without unlocking
)

// order is one line of an instance's input.
type order struct {
	Recipe recipe
	Work   work

	// For once and guard.
	Policy job.Policy
	Tick   time.Time

	// For spaced and serve. A lock with a minimum hold is not renewed, so that its
	// Until tells when it was asked for.
	TTL, MinHold, MaxWait time.Duration
	MaxWaiters            int
}

// report is one line of an instance's output: the start of blocking work, or the
// end of an order.
type report struct {
	Blocked    bool
	Runs       []run // since the last report
	Outcome    job.Outcome
	Result     string
	Err        string
	Memory     uint64
	Goroutines int
}

// run is one piece of work under the lock.
type run struct {
	// With a minimum hold, that began between NotBefore and Start, however the process was scheduled.
	NotBefore, Start, End time.Time
	Lost                  bool
}

type instance struct {
	client *redlock.Client
	orders chan order

	mu   sync.Mutex
	runs []run
}

// runInstance follows orders until its input ends.
func runInstance(addrs string) {
	logging.Disable()
	// Without drift, Until less the TTL is exactly when the winning round was sent,
	// and the minimum hold has no margin to hide a fault in.
	client, err := redlock.Open([]string{addrs}, redlock.WithDrift(0, 0), redlock.WithNodeTimeout(2*time.Second))
	if err != nil {
		log.Fatal(err)
	}
	in := &instance{client: client, orders: make(chan order)}
	go func() {
		for input := json.NewDecoder(os.Stdin); ; {
			var o order
			if input.Decode(&o) != nil {
				os.Exit(0)
			}
			in.orders <- o
		}
	}()
	for o := range in.orders {
		r, err := in.follow(context.Background(), o)
		if err != nil {
			r.Err = err.Error()
		}
		in.send(r)
	}
}

func (in *instance) send(r report) {
	in.mu.Lock()
	defer in.mu.Unlock()
	r.Runs, in.runs = in.runs, nil
	if err := json.NewEncoder(os.Stdout).Encode(r); err != nil {
		panic(err)
	}
}

func (in *instance) follow(ctx context.Context, o order) (r report, err error) {
	fn := func(ctx context.Context) error { return in.work(ctx, o, o.Work) }
	switch o.Recipe {
	case spaced:
		err = in.client.Do(ctx, name, fn, o.lockOptions()...)
	case once:
		r.Outcome, err = job.Once(ctx, in.client, name, o.Tick, fn, job.WithPolicy(&o.Policy))
	case guard:
		r.Result, err = job.Guard(in.client, func(req string) string { return "the-" + req },
			func(ctx context.Context, req string) (string, error) { return "had the " + req, fn(ctx) },
			job.WithPolicy(&o.Policy))(ctx, "lock")
	case reenter:
		err = in.client.Do(ctx, name, func(ctx context.Context) error {
			inner := func(ctx context.Context) error { return in.work(ctx, o, "") }
			var siblings errgroup.Group
			for range 4 {
				siblings.Go(func() error { return in.client.Do(ctx, name, inner, redlock.WithReentry()) })
			}
			return errors.Join(siblings.Wait(), fn(ctx), in.client.Do(ctx, name, inner))
		})
	case serve:
		r.Result, err = in.serve(o)
	case measure:
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		r.Memory, r.Goroutines = stats.HeapAlloc+stats.StackInuse, runtime.NumGoroutine()
	}
	return r, err
}

// serve starts a server for the rest of the process's life. A request's query says
// what work to do.
func (in *instance) serve(o order) (url string, err error) {
	middleware, err := httplock.New(in.client, func(*http.Request) string { return name }, o.lockOptions()...)
	if err != nil {
		return "", err
	}
	return httptest.NewServer(middleware(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_ = in.work(r.Context(), o, work(r.URL.RawQuery))
	}))).URL, nil
}

func (in *instance) work(ctx context.Context, o order, w work) error {
	lock, _ := redlock.FromContext(ctx, name)
	now := time.Now()
	this := run{Start: now, NotBefore: now.Add(lock.Until().Sub(now) - o.TTL)}
	record := func() {
		this.End, this.Lost = time.Now(), errors.Is(context.Cause(ctx), redlock.ErrLost)
		in.mu.Lock()
		defer in.mu.Unlock()
		in.runs = append(in.runs, this)
	}
	defer record()
	switch w {
	case block:
		record()
		in.send(report{Blocked: true})
		select {
		case <-in.orders:
		case <-ctx.Done():
		}
	case fail:
		return errors.New("the work failed")
	case explode:
		panic(http.ErrAbortHandler)
	case exit:
		record()
		in.send(report{})
		os.Exit(0) //nolint:gocritic // skipping what is deferred is the point
	default:
		time.Sleep(time.Millisecond)
	}
	return nil
}

func (o order) lockOptions() []redlock.LockOption {
	var opts []redlock.LockOption
	if o.TTL != 0 {
		opts = append(opts, redlock.WithTTL(o.TTL))
	}
	if o.MaxWait != 0 {
		opts = append(opts, redlock.WithMaxWait(o.MaxWait))
	}
	if o.MaxWaiters != 0 {
		opts = append(opts, redlock.WithMaxWaiters(o.MaxWaiters))
	}
	if o.MinHold != 0 {
		opts = append(opts, redlock.WithMinHold(o.MinHold), redlock.WithoutRenewal())
	}
	return opts
}
