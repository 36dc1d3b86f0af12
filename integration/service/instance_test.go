package service

import (
	"context"
	"encoding/json"
	"io"
	"log"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/redis/go-redis/v9/logging"

	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/election"
	"github.com/goredlock/go-redlock/redlock/job"
	"github.com/goredlock/go-redlock/redlock/pace"
)

// instanceEnv makes the test binary one instance of the service, and has its config.
const instanceEnv = "REDLOCK_TEST_SERVICE"

const nodeTimeout = time.Second

var apiLimit = pace.Limit{Events: 100, Per: time.Second, Burst: 10}

type config struct {
	Nodes  []string
	Label  string
	Period time.Duration
	First  time.Time // the first tick
	// The doomed instance is the first to run the fatal tick, and hangs in it until it is killed.
	Fatal  time.Time
	Doomed bool
}

type eventKind string

const (
	called  eventKind = "called"  // the API, at some time from From to To
	hung    eventKind = "hung"    // in the fatal tick
	ran     eventKind = "ran"     // a tick, to its end
	led     eventKind = "led"     // all the time from From to To
	refused eventKind = "refused" // by a limit
	spaced  eventKind = "spaced"  // a hold with a minimum began at some time from From to To
	wrote   eventKind = "wrote"   // to a part at To, under a term that began at From
	left    eventKind = "left"    // a partition
	watched eventKind = "watched" // a leader
)

// event is one line of an instance's output.
type event struct {
	Kind     eventKind
	By       string
	From, To time.Time
	Tick     time.Time
	Part     int
	Leader   election.State
}

type instance struct {
	config
	client *redlock.Client
	mu     sync.Mutex
}

// runInstance serves until its input ends.
func runInstance(settings string) {
	logging.Disable()
	in := new(instance)
	check(json.Unmarshal([]byte(settings), &in.config))
	var err error
	in.client, err = redlock.Open(in.Nodes, redlock.WithNodeTimeout(nodeTimeout),
		redlock.WithDefaults(redlock.WithTTL(3*time.Second), redlock.WithLabel(in.Label)))
	check(err)
	ctx := context.Background()
	for range 4 {
		go in.callAPI(ctx)
	}
	go in.schedule(ctx)
	go func() { check(election.Run(ctx, in.client, "leader", in.lead)) }()
	go func() {
		for leader := range election.Watch(ctx, in.client, "leader") {
			in.report(event{Kind: watched, Leader: leader})
		}
	}()
	_, err = io.Copy(io.Discard, os.Stdin)
	check(err)
}

func (in *instance) callAPI(ctx context.Context) {
	for {
		asked := time.Now()
		check(pace.Wait(ctx, in.client, "api", apiLimit))
		in.report(event{Kind: called, From: asked, To: time.Now()})
	}
}

func (in *instance) schedule(ctx context.Context) {
	for tick := in.First; ; tick = tick.Add(in.Period) {
		time.Sleep(time.Until(tick))
		for tick.Equal(in.Fatal) && !in.Doomed && !in.hasBegun(ctx, tick) {
			time.Sleep(20 * time.Millisecond)
		}
		_, err := job.Once(ctx, in.client, "report", tick, func(context.Context) error {
			if in.Doomed && tick.Equal(in.Fatal) {
				in.report(event{Kind: hung})
				select {}
			}
			time.Sleep(50 * time.Millisecond)
			in.report(event{Kind: ran, Tick: tick})
			return nil
		}, job.WithStandBy(time.Minute))
		check(err)
	}
}

func (in *instance) hasBegun(ctx context.Context, tick time.Time) bool {
	runs, _ := job.History(ctx, in.client, "report") // it is asked again
	return slices.ContainsFunc(runs, func(r job.Run) bool { return r.Tick.Equal(tick) })
}

func (in *instance) lead(ctx context.Context, term int64) error {
	for began := time.Now(); ; time.Sleep(50 * time.Millisecond) {
		now := time.Now() // read first, so that a delay cannot stretch the term
		if ctx.Err() != nil {
			return ctx.Err()
		}
		in.report(event{Kind: led, From: began, To: now, Leader: election.State{Label: in.Label, Term: term}})
	}
}

func (in *instance) report(e event) {
	in.mu.Lock()
	defer in.mu.Unlock()
	e.By = in.Label
	check(json.NewEncoder(os.Stdout).Encode(e))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
