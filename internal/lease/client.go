package lease

import (
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/goredlock/go-redlock/clock"
	"github.com/goredlock/go-redlock/internal/backlog"
	"github.com/goredlock/go-redlock/internal/errs"
	"github.com/goredlock/go-redlock/internal/node"
	"github.com/goredlock/go-redlock/internal/reign"
	"github.com/goredlock/go-redlock/internal/watchdog"
)

const (
	// suspendCheck is how soon holders learn that the host was suspended.
	suspendCheck = 100 * time.Millisecond
	// pollEvery is how often a client that holds anything asks each server who it is.
	pollEvery = time.Second
	// maxWaitingHooks is room for a renewal of each of 100,000 locks, more than twice over.
	maxWaitingHooks = 250_000
	// maxRunningHooks lets some be slow, without a goroutine for each of a thousand renewals that end together.
	maxRunningHooks = 32
)

// Config is what all the leases of one client share.
type Config struct {
	Nodes *node.Set
	// Prefix and a name make a key.
	Prefix string
	Rules  reign.Rules
	// RestartStrict makes a lock's horizon its TTL, if that is longer.
	RestartStrict bool
	// Log must not block.
	Log *slog.Logger
	// Renewed, if set, is told how each renewal went.
	Renewed func(names []string, err error)
	// Reclaimed, if set, is told each time that a lock was put back on a node.
	Reclaimed func(names []string, node string)
}

// Client makes leases, and keeps track of those that are held.
type Client struct {
	Config
	need      reign.Need // of most locks
	watchdog  *watchdog.Watchdog
	hooks     backlog.Queue // for those that a node's goroutine would otherwise call
	lastToken atomic.Int64
	stopping  chan struct{} // closed by Stop
	idle      chan struct{} // closed once it has stopped and nothing is held
	polls     chan struct{} // to watchServers

	mu       sync.Mutex
	stopped  bool
	held     *timetable
	watchDue time.Time // when checkSuspension is to run; zero if it is not
	polled   time.Time
}

// NewClient returns a client whose watchdog runs until the nodes are closed.
func NewClient(config Config) *Client {
	c := &Client{
		Config: config, need: config.Rules.Need(config.Rules.Horizon), watchdog: watchdog.New(),
		stopping: make(chan struct{}), idle: make(chan struct{}), polls: make(chan struct{}, 1),
		polled: config.Nodes.Now(), hooks: backlog.Queue{Limit: maxWaitingHooks, Runners: maxRunningHooks},
	}
	c.held = newTimetable(c.tickAllDue)
	c.Nodes.Go(c.watchdog.Run)
	c.Nodes.Go(c.watchServers)
	return c
}

// Stopping is closed once no more leases can begin.
func (c *Client) Stopping() <-chan struct{} { return c.stopping }

// Stop lets no more leases begin. The channel is closed when the last one has ended.
func (c *Client) Stop() <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.stopped {
		c.stopped = true
		close(c.stopping)
		c.signalIfIdle()
	}
	return c.idle
}

// Close stops, and tells every holder that its lock is lost.
func (c *Client) Close() {
	c.Stop()
	c.forEachLease(func(l *Lease) { l.lose(errs.ErrClosed) })
}

// register adds a lease, unless the client has stopped.
func (c *Client) register(l *Lease, now time.Time) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.stopped {
		c.held.add(l)
		c.watchForSuspension(now)
	}
	return !c.stopped
}

func (c *Client) unregister(l *Lease) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.held.has(l) {
		c.held.remove(l)
		c.signalIfIdle()
	}
}

// tickAfter has a lease's tick called after a time. The lease must be registered.
func (c *Client) tickAfter(l *Lease, after time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.held.set(l, after)
}

// tickAllDue runs on the timetable's timer.
func (c *Client) tickAllDue() {
	for {
		c.mu.Lock()
		l := c.held.takeDue()
		c.mu.Unlock()
		if l == nil {
			return
		}
		l.tick()
	}
}

// signalIfIdle needs c.mu.
func (c *Client) signalIfIdle() {
	if c.stopped && len(c.held.entries) == 0 {
		c.held.timer.Stop()
		close(c.idle)
	}
}

// watchForSuspension needs c.mu.
func (c *Client) watchForSuspension(now time.Time) {
	if c.watchDue.IsZero() && len(c.held.entries) > 0 {
		c.watchDue = now.Add(suspendCheck)
		time.AfterFunc(suspendCheck, c.checkSuspension)
	}
}

// checkSuspension sets every lease's time again if the clock has run on without the
// timer, as it does while the host is suspended.
func (c *Client) checkSuspension() {
	now := c.Nodes.Now()
	c.mu.Lock()
	suspended := clock.Left(now, c.watchDue) < -suspendCheck
	c.watchDue = time.Time{}
	c.watchForSuspension(now)
	c.pollIfDue(now)
	c.mu.Unlock()
	if suspended {
		c.forEachLease(func(l *Lease) { l.arm(l.now()) })
	}
}

// pollIfDue needs c.mu.
func (c *Client) pollIfDue(now time.Time) {
	if len(c.held.entries) > 0 && now.Sub(c.polled) >= pollEvery {
		c.polled = now
		select {
		case c.polls <- struct{}{}:
		default:
		}
	}
}

// leases returns those that are held.
func (c *Client) leases() []*Lease {
	c.mu.Lock()
	defer c.mu.Unlock()
	leases := make([]*Lease, len(c.held.entries))
	for i, e := range c.held.entries {
		leases[i] = e.lease
	}
	return leases
}

// forEachLease calls do on each lease that is held, under that lease's mutex.
func (c *Client) forEachLease(do func(*Lease)) {
	for _, l := range c.leases() {
		l.mu.Lock()
		do(l)
		l.mu.Unlock()
	}
}
