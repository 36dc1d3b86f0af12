package transport

import (
	"cmp"
	"context"
	"time"

	"github.com/redis/go-redis/v9"
)

// link is one connection, borrowed from a client's pool. A connection cannot outlive its
// process, so its INFO describes whoever gives each later reply.
type link struct {
	lender   *redis.Client
	conn     *redis.Conn
	pipe     redis.Pipeliner
	info     *Info
	borrowed time.Time
}

// borrow takes a connection and asks who is behind it.
func borrow(ctx context.Context, client singleServer, ioTimeout time.Duration) (*link, error) {
	// Bounds the wait for the pool and the dial, which the socket's time-out does not.
	ctx, cancel := context.WithTimeout(ctx, ioTimeout)
	defer cancel()
	// A copy of the client for each link: go-redis races on the options of connections that share one.
	l, greeting := &link{lender: client.WithTimeout(ioTimeout), borrowed: time.Now()}, new(greeting)
	l.lender.AddHook(greeting)
	l.conn = l.lender.Conn()
	l.pipe = l.conn.Pipeline()
	if err := l.identify(ctx); err != nil {
		l.giveBack()
		return nil, cmp.Or(greeting.refusal, err)
	}
	return l, nil
}

// borrowLive is borrow for a pool whose connections may have been dropped in silence, as
// proxies do with idle ones. If the first has not answered within patience, it tries all
// the others and a new one at once. go-redis drops those that time out.
func borrowLive(ctx context.Context, client singleServer, ioTimeout, patience time.Duration) (*link, error) {
	type outcome struct {
		link *link
		err  error
	}
	outcomes, decided := make(chan outcome), make(chan struct{})
	defer close(decided)
	try := func() {
		l, err := borrow(ctx, client, ioTimeout)
		select {
		case outcomes <- outcome{l, err}:
		case <-decided:
			if err == nil {
				l.giveBack()
			}
		}
	}
	go try()
	for open, overdue := 1, time.After(patience); ; {
		select {
		case o := <-outcomes:
			if open--; o.err == nil || open == 0 {
				return o.link, o.err
			}
		case <-overdue:
			for range client.WithTimeout(ioTimeout).PoolStats().IdleConns + 1 {
				open++
				go try()
			}
		}
	}
}

func (l *link) identify(ctx context.Context) error {
	info, clock := redis.NewCmd(ctx, "info"), redis.NewTimeCmd(ctx, "time")
	if _, err := runPipeline(ctx, l.pipe, []redis.Cmder{once{info}, clock}); err != nil {
		return err
	}
	text, err := info.Text()
	// Only a lasting refusal may switch the restart rule off, never BUSY or the like.
	if err != nil && !Denied(err) && !redis.HasErrorPrefix(err, "unknown command") {
		return err
	}
	var micros int64
	if clock.Err() == nil {
		micros = clock.Val().UnixMicro()
	}
	l.info = parseInfo(text, micros, time.Now())
	return nil
}

// run returns the first error reply, or an error if the network failed.
func (l *link) run(ctx context.Context, cmds ...redis.Cmder) (reply, err error) {
	if len(cmds) > 1 {
		return runPipeline(ctx, l.pipe, cmds)
	}
	if err = l.conn.Process(ctx, cmds[0]); isReply(err) { // cheaper than a pipeline of one
		return err, nil
	}
	return nil, err
}

// giveBack returns the connection to the pool, which drops it if it is broken.
func (l *link) giveBack() { _ = l.conn.Close() } // fails only if it is closed already

// discard ends the connection, so that the next is dialled afresh. go-redis has no call for
// that, but it drops one that fails, as the command after QUIT does.
func (l *link) discard(ctx context.Context) {
	_, _ = l.run(ctx, once{redis.NewCmd(ctx, "quit")}, once{redis.NewCmd(ctx, "time")})
	l.giveBack()
}

// poolIsTight reports whether keeping the connection could starve the client's other users.
func (l *link) poolIsTight() bool {
	options, stats := l.lender.Options(), l.lender.PoolStats()
	size := options.PoolSize
	if options.MaxActiveConns > 0 {
		size = min(size, options.MaxActiveConns)
	}
	return int(stats.TotalConns)-int(stats.IdleConns) > size/2
}
