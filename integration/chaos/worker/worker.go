// Package worker is a client process of a chaos run, and its parent's handle on it.
package worker

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/goredlock/go-redlock/integration/chaos/history"
	"github.com/goredlock/go-redlock/integration/chaos/resource"
	"github.com/goredlock/go-redlock/integration/chaos/workload"
)

const (
	// guestRest is how long a guest waits between attempts.
	guestRest = 20 * time.Millisecond
	// A caller that has been refused for a while rests for up to this long. In a grace, it
	// would otherwise take the processor from the runs beside its own.
	refusedRest = time.Second
)

type worker struct {
	Config
	library  Library
	resource *resource.Client
	holds    atomic.Int64 // so far

	mu  sync.Mutex
	out *gob.Encoder
}

// Main is the main function of a client program.
func Main(open Opener) {
	// On one thread, the library's timers cannot be starved while ours run.
	runtime.GOMAXPROCS(1)
	if err := run(open); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// run works until it is told to stop. It then keeps its client open, so that a stray
// renewal would show, until standard input ends.
func run(open Opener) (err error) {
	w, in := &worker{out: gob.NewEncoder(os.Stdout)}, gob.NewDecoder(os.Stdin)
	if err := in.Decode(&w.Config); err != nil {
		return err
	}
	if w.resource, err = resource.Dial(w.Resource); err != nil {
		return err
	}
	if w.library, err = open(w.Config, w.resource); err != nil {
		return err
	}
	if err := errors.Join(w.report(report{Ready: true}), w.work(in), w.report(report{Idle: true})); err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, os.Stdin)
	return errors.Join(err, w.library.Close())
}

func (w *worker) work(in *gob.Decoder) error {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		w.Clock.WatchForStalls(ctx, func() {}, func(s history.Span) { _ = w.report(report{Stall: &s}) }) // a hold's report would fail too
		return nil
	})
	w.startWorkloads(ctx, group)

	orders := make(chan Order)
	go func() {
		defer close(orders)
		for {
			var o Order
			if in.Decode(&o) != nil || o.Names == nil { // an error means that the parent has gone
				return
			}
			orders <- o
		}
	}()
	for open := true; open; {
		var o Order
		select {
		case o, open = <-orders:
		case <-ctx.Done():
			open = false
		}
		for _, name := range o.Names {
			group.Go(func() error { return w.obey(ctx, o, name) })
		}
	}
	stop()
	return group.Wait()
}

func (w *worker) startWorkloads(ctx context.Context, group *errgroup.Group) {
	seeds := rand.New(rand.NewPCG(w.Seed, uint64(crc32.ChecksumIEEE([]byte(w.Client.ID)))))
	for _, load := range workload.Table {
		if w.library.Workloads[load.Name] == nil {
			continue
		}
		for _, name := range load.Names(w.Width) {
			for range load.Callers {
				random := rand.New(rand.NewPCG(w.Seed, seeds.Uint64()))
				group.Go(func() error { return w.loop(ctx, load, name, random) })
			}
		}
	}
}

func (w *worker) loop(ctx context.Context, load workload.Workload, name string, random *rand.Rand) error {
	upTo := func(d time.Duration) time.Duration { return time.Duration(random.Int64N(int64(d) + 1)) }
	for granted := w.Clock.Now(); ctx.Err() == nil; {
		p := plan{work: load.Work - upTo(2*load.Work/3)}
		if load.Name == workload.LateToken {
			p.beforeToken = upTo(p.work)
			p.work -= p.beforeToken
		}
		call := Call{Name: name, TTL: load.TTLs[random.IntN(len(load.TTLs))]}
		hold, err := w.attempt(ctx, load.Name, call, p)
		if err != nil {
			return err
		}
		granted = max(granted, hold.Granted)
		rest := load.Rest
		if w.Clock.Now()-granted > load.Work+2*workload.TTL {
			rest = refusedRest
		}
		time.Sleep(upTo(rest))
	}
	return nil
}

func (w *worker) obey(ctx context.Context, o Order, name string) error {
	if o.Force {
		return w.library.ForceRelease(ctx, name)
	}
	call := Call{Name: name, TTL: o.TTL, Once: o.Once, Shared: o.Shared, Unrenewed: o.Unrenewed}
	p := plan{o.BeforeToken, o.Work, o.NoToken}
	for ctx.Err() == nil {
		hold, err := w.attempt(ctx, workload.Guest, call, p)
		// The scene waits for the token. So a lock that was lost before it, on a busy machine, is taken again.
		done := hold.Ready != 0 || (hold.Granted != 0 && o.BeforeToken > 0)
		if done || o.Once || err != nil {
			return err
		}
		time.Sleep(guestRest)
	}
	return nil
}

// attempt makes one call and, if that is granted, sees the hold through and returns it.
func (w *worker) attempt(ctx context.Context, load string, call Call, p plan) (hold history.Hold, err error) {
	called := w.Clock.Now()
	grant, err := w.library.Workloads[load](ctx, call)
	granted := w.Clock.Now()
	if err == nil && grant != nil {
		n := w.holds.Add(1)
		h := holder{worker: w, grant: grant, plan: p, asksErr: n%2 == 0, hold: history.Hold{
			ID: fmt.Sprintf("%s/%s/%d", w.Client.ID, load, n), Workload: load, TTL: call.TTL, Called: called, Granted: granted,
			Names: grant.Names, Shared: grant.Shared, Resumes: grant.Resumes, Tick: grant.Tick,
		}}
		err = h.run(ctx)
		hold = h.hold
	}
	if err != nil {
		return hold, fmt.Errorf("%s on %q: %w", load, call.Name, err)
	}
	return hold, nil
}

// report does not buffer, so all that was reported survives a kill.
func (w *worker) report(r report) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.out.Encode(r)
}
