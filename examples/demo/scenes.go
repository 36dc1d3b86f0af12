package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/goredlock/go-redlock/redlock"
)

const (
	ttl       = 2 * time.Second
	turnsEach = 5
	turnTime  = 25 * time.Millisecond
	timeLimit = 50 * time.Second
)

// A worker has a client of its own, as a separate process would.
type worker struct {
	name string
	*redlock.Client
}

type demo struct {
	out     *log.Logger
	nodes   nodeSet
	workers []worker
}

// play runs the scenes in order, and stops at the first false claim.
func play(ctx context.Context, out io.Writer, nodes nodeSet) error {
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()

	d := &demo{out: log.New(out, "", 0), nodes: nodes}
	for _, name := range []string{"A", "B", "C", "D"} {
		// Without best effort the first lock would wait 10 s, as the servers have only just started.
		client, err := redlock.Open(nodes.addrs, redlock.WithDefaults(redlock.WithTTL(ttl), redlock.WithBestEffort()))
		if err != nil {
			return err
		}
		defer func() { _ = client.Close() }()
		d.workers = append(d.workers, worker{name, client})
	}
	d.out.Printf("go-redlock on %d %s\n  %s", len(nodes.addrs), nodes.kind, strings.Join(nodes.addrs, "  "))

	for i, scene := range []struct {
		title string
		play  func(context.Context) error
	}{
		{"Four workers contend for one lock", d.contend},
		{"A job outlasts its TTL", d.outlastTTL},
		{"Two nodes die, and work goes on", d.loseMinority},
		{"A third dies, and the holder is told", d.loseMajority},
	} {
		d.out.Printf("\n%d. %s", i+1, scene.title)
		if err := scene.play(ctx); err != nil {
			return fmt.Errorf("%s: %w", scene.title, err)
		}
	}
	d.out.Print("\nEvery claim held.")
	return nil
}

func (d *demo) say(format string, args ...any) { d.out.Printf("     "+format, args...) }

// claim prints a statement that is true, and returns a false one as an error.
func (d *demo) claim(holds bool, format string, args ...any) error {
	if !holds {
		return fmt.Errorf("not true: "+format, args...)
	}
	d.out.Printf("  ✓  "+format, args...)
	return nil
}

func (d *demo) kill(i int) error {
	if err := d.nodes.kill(i); err != nil {
		return err
	}
	d.say("killed %s", d.nodes.addrs[i])
	return nil
}

func (d *demo) contend(ctx context.Context) error {
	return d.takeTurns(ctx, func(int) error { return nil })
}

// takeTurns has every worker add to a ledger by reading it, pausing and writing
// it back, so that any overlap drops an entry. midTurn runs under the lock.
func (d *demo) takeTurns(ctx context.Context, midTurn func(turn int) error) error {
	var ledger atomic.Pointer[[]string]
	ledger.Store(new([]string))

	group, ctx := errgroup.WithContext(ctx)
	for _, w := range d.workers {
		addEntry := func(ctx context.Context) error {
			entries := append([]string(nil), *ledger.Load()...)
			entries = append(entries, w.name)
			if err := errors.Join(midTurn(len(entries)), sleep(ctx, turnTime)); err != nil {
				return err
			}
			ledger.Store(&entries)
			return nil
		}
		group.Go(func() error {
			for range turnsEach {
				if err := w.Do(ctx, "ledger", addEntry); err != nil {
					return err
				}
				if err := sleep(ctx, turnTime); err != nil {
					return err
				}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	entries, want := *ledger.Load(), len(d.workers)*turnsEach
	d.say("turns: %s", strings.Join(entries, " "))
	return d.claim(len(entries) == want, "no two turns overlapped: the ledger has %d of %d entries", len(entries), want)
}

func (d *demo) outlastTTL(ctx context.Context) error {
	const tries, pause = 5, ttl / 2
	holder, rival := d.workers[0], d.workers[1]
	refused := 0
	err := holder.Do(ctx, "report", func(ctx context.Context) error {
		d.say("%s starts a %v job under a lock whose TTL is %v", holder.name, tries*pause, ttl)
		for try := range time.Duration(tries) {
			if err := sleep(ctx, pause); err != nil {
				return err
			}
			// Not the holder's context: the rival is a stranger to this lock.
			if _, err := rival.TryLock(context.Background(), "report"); errors.Is(err, redlock.ErrTaken) {
				refused++
				d.say("after %v, %s finds it taken", (try+1)*pause, rival.name)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return d.claim(refused == tries, "the watchdog kept the lock: %s was refused %d of %d times", rival.name, refused, tries)
}

func (d *demo) loseMinority(ctx context.Context) error {
	err := d.takeTurns(ctx, func(turn int) error {
		node, due := map[int]int{5: 0, 10: 1}[turn]
		if !due {
			return nil
		}
		return d.kill(node)
	})
	if err != nil {
		return err
	}
	health := d.workers[0].Health(ctx)
	return d.claim(health.Voters == 3 && health.Spare == 0,
		"a bare majority is left: %d of %d nodes vote, %d to spare", health.Voters, len(health.Nodes), health.Spare)
}

func (d *demo) loseMajority(ctx context.Context) error {
	holder, rival := d.workers[2], d.workers[3]
	var toldAfter time.Duration
	err := holder.Do(ctx, "backup", func(ctx context.Context) error {
		d.say("%s starts a long job", holder.name)
		if err := errors.Join(sleep(ctx, ttl/4), d.kill(2)); err != nil {
			return err
		}
		killed := time.Now()
		err := sleep(ctx, 2*ttl)
		toldAfter = time.Since(killed).Round(10 * time.Millisecond)
		return err
	})
	if err != nil && !errors.Is(err, redlock.ErrLost) {
		return err
	}
	told := errors.Is(err, redlock.ErrLost) && toldAfter < ttl
	if err := d.claim(told, "%s's context ended with ErrLost within the %v TTL, after %v", holder.name, ttl, toldAfter); err != nil {
		return err
	}
	_, err = rival.TryLock(ctx, "invoice")
	return d.claim(errors.Is(err, redlock.ErrNoQuorum), "%s is refused a new lock with ErrNoQuorum", rival.name)
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
