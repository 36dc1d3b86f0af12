package wait

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/goredlock/go-redlock/internal/admin"
	"github.com/goredlock/go-redlock/internal/errs"
	"github.com/goredlock/go-redlock/internal/pubsub"
	"github.com/goredlock/go-redlock/internal/transport"
	"github.com/goredlock/go-redlock/quorum"
	"github.com/goredlock/go-redlock/scripts"
)

// lookMessage is what proclaim.lua publishes.
const lookMessage = "look"

// feeds has a feed for each name whose leader is being followed.
type feeds struct {
	mu     sync.Mutex
	byName map[string]*feed
}

// feed looks for one name's leader on behalf of all its followers in a client, so that
// they cost the nodes no more than one does.
type feed struct {
	followers int // guarded by feeds.mu
	news      *pubsub.Listener
	stop      context.CancelFunc
	stopped   chan struct{}
	err       error // why it stopped; to be read once it has
	latest    atomic.Pointer[bulletin]
}

// bulletin is one state of a feed. Only the first has no leader to tell of.
type bulletin struct {
	leader   *admin.Leader
	outdated chan struct{}
}

// Follow calls fn with name's leader and then with each change, until fn returns false, ctx
// ends or the nodes are closed. If fn is slow, it next gets the latest state.
func (c *Client) Follow(ctx context.Context, nodes admin.Client, name string, fn func(admin.Leader) bool) error {
	if !c.enter() {
		return errs.ErrClosed
	}
	f := c.joinFeed(nodes, name)
	c.calls.Done() // Close is to wait for the feed, but not for fn
	defer c.leaveFeed(f, name)
	var told *admin.Leader
	for ctx.Err() == nil {
		if nodes.Nodes.Closed() {
			return errs.ErrClosed
		}
		b := f.latest.Load()
		if b.leader != nil && (told == nil || *told != *b.leader) {
			told = b.leader
			if !fn(*told) {
				return nil
			}
		}
		select {
		case <-b.outdated:
		case <-ctx.Done():
		case <-f.stopped:
			return f.err
		}
	}
	return ctx.Err()
}

func (c *Client) joinFeed(nodes admin.Client, name string) *feed {
	c.feeds.mu.Lock()
	defer c.feeds.mu.Unlock()
	f := c.feeds.byName[name]
	if f == nil {
		ctx, stop := context.WithCancel(context.Background())
		channel := scripts.Leader{Key: nodes.Prefix + name}.Channel()
		f = &feed{news: c.hub.Listen([]string{channel}, lookMessage), stop: stop, stopped: make(chan struct{})}
		f.latest.Store(&bulletin{outdated: make(chan struct{})})
		c.feeds.byName[name] = f
		nodes.Nodes.Go(func(open context.Context) {
			defer context.AfterFunc(open, stop)()
			f.err = f.run(ctx, nodes, name)
			close(f.stopped)
		})
	}
	f.followers++
	return f
}

func (c *Client) leaveFeed(f *feed, name string) {
	c.feeds.mu.Lock()
	f.followers--
	last := f.followers == 0
	if last {
		delete(c.feeds.byName, name)
		f.news.Stop() // before another feed can listen for the same message
	}
	c.feeds.mu.Unlock()
	if last {
		f.stop()
		<-f.stopped
	}
}

func (f *feed) run(ctx context.Context, nodes admin.Client, name string) error {
	var succession admin.Succession
	for failing := false; ; {
		f.news.Reset()
		sight, err := nodes.Look(ctx, name, f.news.Woken)
		switch {
		case ctx.Err() != nil, nodes.Nodes.Closed():
			return errs.ErrClosed
		case isCrossSlot(err):
			return errStrayBrace
		case errors.Is(err, admin.ErrOvertaken):
			continue
		case err != nil && !failing:
			nodes.Nodes.Log.Warn("redlock: cannot see who leads", "name", name, "error", err)
		}
		failing = err != nil

		now := time.Now()
		next := succession.See(sight, now)
		if leader, known := succession.Leader(now); known {
			f.publish(leader)
		}
		select {
		case <-f.news.Woken:
		case <-time.After(time.Until(next)):
		case <-ctx.Done():
			return errs.ErrClosed
		}
	}
}

func isCrossSlot(err error) bool {
	var round *quorum.Error
	return errors.As(err, &round) &&
		slices.ContainsFunc(round.Nodes, func(o quorum.Outcome) bool { return transport.IsCrossSlot(o.Err) })
}

func (f *feed) publish(leader admin.Leader) {
	if old := f.latest.Load(); old.leader == nil || *old.leader != leader {
		f.latest.Store(&bulletin{leader: &leader, outdated: make(chan struct{})})
		close(old.outdated)
	}
}
