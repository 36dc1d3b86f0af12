package transport

import (
	"context"
	"time"

	"github.com/redis/go-redis/v9"
)

// borrowFor is how long a connection is kept before the pool gets to check, retire or
// re-authenticate it. go-redis spends three more system calls on each batch unless the
// connection was in the pool within the last 5 s.
const borrowFor = 4 * time.Second

// direct is the wire to a plain server, or to a Sentinel group's primary. It borrows one
// connection from the pool and starts it with INFO. A connection cannot outlive its
// process, so that INFO describes whoever gives each later reply.
type direct struct {
	lender    *redis.Client
	greeting  greeting
	ioTimeout time.Duration

	conn     *redis.Conn // nil while none is borrowed
	pipe     redis.Pipeliner
	borrowed time.Time
	pooled   bool  // the connection has been in the pool: see borrowFor
	info     *Info // of the process behind conn
	cmds     []redis.Cmder
}

func newDirect(client singleServer, ioTimeout time.Duration) *direct {
	// A copy of the client for each wire: go-redis races on the options of connections that share one.
	d := &direct{lender: client.WithTimeout(ioTimeout), ioTimeout: ioTimeout}
	d.lender.AddHook(&d.greeting)
	return d
}

func (d *direct) send(ctx context.Context, messages []message) (*Info, error) {
	if d.conn != nil && time.Since(d.borrowed) > borrowFor {
		d.hangUp()
	}
	var err error
	if d.conn == nil {
		err = d.borrowAndRun(ctx, messages)
	} else {
		err = d.run(ctx, messages)
	}
	if err != nil || !d.pooled {
		d.hangUp()
	}
	d.pooled = err == nil
	if err != nil {
		return nil, err
	}
	for i := range messages {
		messages[i].from = d.info
	}
	return d.info, nil
}

func (d *direct) borrowAndRun(ctx context.Context, messages []message) error {
	// Bounds the wait for the pool and the dial, which the socket's time-out does not.
	ctx, cancel := context.WithTimeout(ctx, d.ioTimeout)
	defer cancel()
	d.conn, d.borrowed = d.lender.Conn(), time.Now()
	d.pipe, d.greeting.refusal = d.conn.Pipeline(), nil
	info, clock := redis.NewCmd(ctx, "info"), redis.NewTimeCmd(ctx, "time")
	if err := d.run(ctx, messages, once{info}, clock); err != nil {
		if d.greeting.refusal != nil {
			return d.greeting.refusal
		}
		return err
	}
	text, err := info.Text()
	// Only a lasting refusal may switch the restart rule off, never BUSY or the like.
	if err != nil && !redis.HasErrorPrefix(err, "NOPERM") && !redis.HasErrorPrefix(err, "unknown command") {
		return err
	}
	var micros int64
	if clock.Err() == nil {
		micros = clock.Val().UnixMicro()
	}
	d.info = parseInfo(text, micros, time.Now())
	if d.poolIsTight() {
		d.hangUp()
	}
	return nil
}

func (d *direct) run(ctx context.Context, messages []message, before ...redis.Cmder) error {
	d.cmds = append(d.cmds[:0], before...)
	defer func() { clear(d.cmds) }()
	for i := range messages {
		d.cmds = append(d.cmds, messages[i].cmd)
	}
	var reply, err error
	if len(d.cmds) > 1 {
		reply, err = runPipeline(ctx, d.pipe, d.cmds)
	} else if err = d.conn.Process(ctx, d.cmds[0]); isReply(err) { // cheaper than a pipeline of one
		reply, err = err, nil
	}
	if reply != nil && (redis.IsReadOnlyError(reply) || redis.HasErrorPrefix(reply, "MOVED")) {
		d.pooled = false // go-redis has given the connection up
	}
	return err
}

// poolIsTight reports whether keeping our connection could starve the client's
// other users.
func (d *direct) poolIsTight() bool {
	options, stats := d.lender.Options(), d.lender.PoolStats()
	size := options.PoolSize
	if options.MaxActiveConns > 0 {
		size = min(size, options.MaxActiveConns)
	}
	return int(stats.TotalConns)-int(stats.IdleConns) > size/2
}

// hangUp gives the connection back to the pool, which drops it if it is broken.
func (d *direct) hangUp() {
	if d.conn != nil {
		_ = d.conn.Close() // fails only if it is closed already
		d.conn, d.pipe = nil, nil
	}
}
