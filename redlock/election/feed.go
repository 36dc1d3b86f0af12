package election

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/goredlock/go-redlock/internal/core"
	"github.com/goredlock/go-redlock/internal/errs"
	"github.com/goredlock/go-redlock/internal/pubsub"
	"github.com/goredlock/go-redlock/scripts"
)

// feeds is what a client keeps for its watches: a feed for each name.
type feeds struct {
	mu     sync.Mutex
	byName map[string]*feed
}

// feed reads one name's leader on behalf of all its followers in a client, so that
// they cost the nodes no more than one does.
type feed struct {
	followers int // guarded by feeds.mu
	news      *pubsub.Listener
	stop      context.CancelFunc
	stopped   chan struct{}
	latest    atomic.Pointer[update]
}

// update is one state of a feed. Only the first has no leader to tell of.
type update struct {
	leader   *State
	outdated chan struct{}
}

// join returns name's feed, which runs until its last follower leaves or the client is closed.
func (fs *feeds) join(engine *core.Client, name string) *feed {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	f := fs.byName[name]
	if f == nil {
		ctx, stop := context.WithCancel(engine.Context())
		news := engine.Listen(scripts.WatchChannel(engine.Key(name)), scripts.WatchMessage)
		f = &feed{news: news, stop: stop, stopped: make(chan struct{})}
		f.latest.Store(&update{outdated: make(chan struct{})})
		if fs.byName == nil {
			fs.byName = make(map[string]*feed)
		}
		fs.byName[name] = f
		go f.run(ctx, engine, name)
	}
	f.followers++
	return f
}

func (fs *feeds) leave(f *feed, name string) {
	fs.mu.Lock()
	f.followers--
	last := f.followers == 0
	if last {
		delete(fs.byName, name)
		f.news.Stop() // before another feed can listen for the same message
	}
	fs.mu.Unlock()
	if last {
		f.stop()
		<-f.stopped
	}
}

func (f *feed) run(ctx context.Context, engine *core.Client, name string) {
	defer close(f.stopped)
	var leaders succession
	for failing := false; ctx.Err() == nil; {
		f.news.Reset()
		read, err := readLeader(ctx, engine, engine.Key(name), f.news.Woken)
		switch {
		case ctx.Err() != nil, errors.Is(err, errOvertaken):
			continue
		case errors.Is(err, errs.ErrInvalid):
			logInvalid(engine, name, err)
			return
		case err != nil && !failing:
			engine.Log().Warn("redlock: cannot see who leads", "name", name, "error", err)
		}
		failing = err != nil

		now := time.Now()
		next := leaders.see(read, now)
		if leader, known := leaders.leader(now); known {
			f.publish(leader)
		}
		select {
		case <-f.news.Woken:
		case <-time.After(time.Until(next)):
		case <-ctx.Done():
		}
	}
}

func (f *feed) publish(leader State) {
	if old := f.latest.Load(); old.leader == nil || *old.leader != leader {
		f.latest.Store(&update{leader: &leader, outdated: make(chan struct{})})
		close(old.outdated)
	}
}
