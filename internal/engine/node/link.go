package node

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/goredlock/go-redlock/scripts"
)

// borrowFor is how long a link keeps a connection before it lets the pool check,
// retire or re-authenticate it. go-redis spends three more system calls on each
// batch unless the connection was in the pool within the last 5 s.
const borrowFor = 4 * time.Second

// direct is a client of one server, which can lend a single connection.
type direct interface {
	WithTimeout(time.Duration) *redis.Client
}

// link carries one batch at a time to a node, and knows which process answered.
//
// With a direct client it borrows a connection and starts it with INFO: a
// connection cannot outlive its process. With any other client, such as that of
// a cluster, it asks beside every command.
type link struct {
	known     func() *Server // the node's last
	client    redis.UniversalClient
	lender    *redis.Client // nil unless the client is direct
	greeting  *greeting     // of lender
	ioTimeout time.Duration

	conn     *redis.Conn
	pipe     redis.Pipeliner
	borrowed time.Time
	seasoned bool     // the connection has been in the pool: see borrowFor
	server   *Server  // behind conn; without a lender, the last that answered
	met      []string // the IDs of all that have, as a cluster has several at once

	commands []command // scratch for exchange
	wire     []redis.Cmder
	rest     []int
	merger   merger
}

// once is a command that go-redis must not send again by itself: after a lost
// reply, a second SET NX would read our own key as a rival's.
type once struct{ *redis.Cmd }

// NoRetry implements [redis.Cmder].
func (once) NoRetry() bool { return true }

func newScriptCmd(ctx context.Context, call scripts.Call, source bool) once {
	args := call.Command(source)
	cmd := redis.NewCmd(ctx, args...)
	if len(args) > 3 {
		cmd.SetFirstKeyPos(3)
	}
	return once{cmd}
}

// send runs commands as one pipeline and sets the server of each. After an error,
// nothing is known of any of them.
func (l *link) send(ctx context.Context, commands []command) error {
	defer func() { clear(l.wire) }()
	if l.lender == nil {
		return l.sendRouted(ctx, commands)
	}
	if l.conn != nil && time.Since(l.borrowed) > borrowFor {
		l.close()
	}
	l.wire = l.wire[:0]
	var info *redis.Cmd
	var clock *redis.TimeCmd
	if l.conn == nil {
		l.conn, l.borrowed = l.lender.Conn(), time.Now()
		l.pipe, l.greeting.refusal = l.conn.Pipeline(), nil
		info, clock = redis.NewCmd(ctx, "info"), redis.NewTimeCmd(ctx, "time")
		l.wire = append(l.wire, once{info}, clock)
		// Bounds the wait for the pool and the dial, which the socket's time-out does not.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, l.ioTimeout)
		defer cancel()
	}
	for _, c := range commands {
		l.wire = append(l.wire, c.cmd)
	}
	err := l.exec(ctx, l.pipe)
	switch {
	case info == nil:
	case err == nil:
		l.server, err = l.readInfo(info, clock)
	case l.greeting.refusal != nil:
		err = l.greeting.refusal
	}
	if err != nil || !l.seasoned || (info != nil && l.poolIsTight()) {
		l.close()
	}
	l.seasoned = err == nil
	for i := range commands {
		commands[i].server = l.server
	}
	return err
}

// sendRouted follows each command with a question that is routed by the same
// key, and so shares its connection.
func (l *link) sendRouted(ctx context.Context, commands []command) error {
	ctx, cancel := context.WithTimeout(ctx, l.ioTimeout)
	defer cancel()
	l.wire = l.wire[:0]
	for _, c := range commands {
		l.wire = append(l.wire, c.cmd, newScriptCmd(ctx, scripts.Identify{Key: c.key}, true))
	}
	if len(commands) == 0 {
		cmd := newScriptCmd(ctx, scripts.Identify{}, true)
		err := l.client.Process(ctx, cmd)
		if err == nil {
			l.server, err = l.readIdentity(cmd.Cmd)
		}
		return err
	}
	if err := l.exec(ctx, l.client.Pipeline()); err != nil {
		return err
	}
	for i := range commands {
		server, err := l.readIdentity(l.wire[2*i+1].(once).Cmd)
		if err != nil {
			commands[i].cmd.SetErr(err)
			continue
		}
		commands[i].server, l.server = server, server
	}
	return nil
}

// exec returns an error only if the transport failed.
func (l *link) exec(ctx context.Context, pipe redis.Pipeliner) error {
	if err := pipe.BatchProcess(ctx, l.wire...); err != nil {
		return err
	}
	_, err := pipe.Exec(ctx)
	if err == nil || !isReply(err) {
		return err
	}
	// Exec tells only the first error, and one shard's reply can hide another's silence.
	for _, cmd := range l.wire {
		if err := cmd.Err(); err != nil && !isReply(err) {
			return err
		}
	}
	if redis.IsReadOnlyError(err) || redis.HasErrorPrefix(err, "MOVED") {
		l.seasoned = false // go-redis has given the connection up
	}
	return nil
}

// poolIsTight reports whether keeping our connection could starve the client's
// other users.
func (l *link) poolIsTight() bool {
	options, stats := l.lender.Options(), l.lender.PoolStats()
	size := options.PoolSize
	if options.MaxActiveConns > 0 {
		size = min(size, options.MaxActiveConns)
	}
	return int(stats.TotalConns)-int(stats.IdleConns) > size/2
}

// close gives the connection back to the pool, which drops it if it is broken.
func (l *link) close() {
	if l.conn != nil {
		_ = l.conn.Close() // fails only if it is closed already
		l.conn, l.pipe = nil, nil
	}
}

func (l *link) readInfo(info *redis.Cmd, clock *redis.TimeCmd) (*Server, error) {
	text, err := info.Text()
	// Only a lasting refusal may switch the restart rule off, never BUSY or the like.
	denied := redis.HasErrorPrefix(err, "NOPERM") || redis.HasErrorPrefix(err, "unknown command")
	if err != nil && !denied {
		return nil, err
	}
	var micros int64
	if clock.Err() == nil {
		micros = clock.Val().UnixMicro()
	}
	return l.meet(text, micros), nil
}

func (l *link) readIdentity(cmd *redis.Cmd) (*Server, error) {
	raw, err := cmd.Result()
	if err != nil {
		return nil, err
	}
	reply, err := scripts.Parse(raw)
	if err != nil {
		return nil, err
	}
	return l.meet(reply.Text, reply.Number), nil
}

func (l *link) meet(info string, micros int64) *Server {
	server := parseServer(info, micros, time.Now(), l.known())
	if !slices.Contains(l.met, server.ID) {
		l.met = append(l.met, strings.Clone(server.ID)) // not to keep all of info
	}
	return server
}

// isReply reports whether err is the server's answer, not the transport's.
func isReply(err error) bool {
	_, ok := errors.AsType[redis.Error](err)
	return ok
}
