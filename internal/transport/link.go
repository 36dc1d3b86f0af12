package transport

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/goredlock/go-redlock/internal/reign"
)

// link is one connection, borrowed from a client's pool. A connection cannot outlive its
// process, so its INFO describes whoever gives each later reply.
type link struct {
	lender   *redis.Client
	conn     *redis.Conn
	pipe     redis.Pipeliner
	borrowed time.Time
	dialled  bool // for this loan, as the pool was empty

	info *Info
	text infoText // behind info
	// When the sections on replication and on counts were last asked for.
	read, statsRead time.Time
	batches         int
	sightingKey     string // where info's sighting was read; empty if none may be stored

	// How info was dated: see date.go.
	version                uint64 // of the history
	vouchDue, vouchOverdue time.Time

	expiry *time.Timer // see keepFormer
}

// borrow takes a connection and asks who is behind it.
func borrow(ctx context.Context, client singleServer, ioTimeout time.Duration, sightingKey string) (*link, error) {
	// Bounds the wait for the pool and the dial, which the socket's time-out does not.
	ctx, cancel := context.WithTimeout(ctx, ioTimeout)
	defer cancel()
	// A copy of the client for each link: go-redis races on the options of connections that share one.
	login := new(loginHook)
	l := &link{lender: hooked(client, ioTimeout, login), borrowed: time.Now()}
	l.dialled = l.lender.PoolStats().TotalConns == 0
	l.conn = l.lender.Conn()
	l.pipe = l.conn.Pipeline()
	if err := l.identify(ctx, sightingKey); err != nil {
		l.giveBack()
		return nil, cmp.Or(login.refusal, err)
	}
	return l, nil
}

// borrowLive is borrow for a pool whose connections may have been dropped in silence, as
// proxies do with idle ones. If the first has not answered within patience, it tries all
// the others and a new one at once. go-redis drops those that time out.
func borrowLive(ctx context.Context, client singleServer, ioTimeout, patience time.Duration, sightingKey string) (*link, error) {
	type outcome struct {
		link *link
		err  error
	}
	outcomes, decided := make(chan outcome), make(chan struct{})
	defer close(decided)
	try := func() {
		l, err := borrow(ctx, client, ioTimeout, sightingKey)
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

// infoText is a whole reply to INFO, and later ones for some of its sections.
type infoText struct {
	whole    string
	sections map[string]string
}

// String puts the later ones first, as a field is read where it first appears.
func (t infoText) String() string {
	return strings.Join(slices.Collect(maps.Values(t.sections)), "") + t.whole
}

// identify reads INFO and the server's clock, and the sighting if it is given a key.
func (l *link) identify(ctx context.Context, sightingKey string) error {
	return l.readInfo(ctx, sightingKey, wholeInfo)
}

const wholeInfo = ""

// readInfo is identify for some sections of INFO, or none. The others stay as they were.
func (l *link) readInfo(ctx context.Context, sightingKey string, sections ...string) error {
	turn := turns.Add(1)
	asked, clock, sighting := time.Now(), redis.NewTimeCmd(ctx, "time"), redis.NewCmd(ctx, "get", sightingKey)
	var cmds []redis.Cmder
	for _, section := range sections {
		args := []any{"info", section}
		if section == wholeInfo {
			args = args[:1]
		}
		cmds = append(cmds, once{redis.NewCmd(ctx, args...)})
	}
	if sightingKey != "" { // first, so that it is no later than the clock
		cmds = append(cmds, once{sighting})
	}
	if _, err := runPipeline(ctx, l.pipe, append(cmds, clock)); err != nil {
		return err
	}
	for i, section := range sections {
		switch text, err := cmds[i].(once).Text(); {
		// Only a lasting refusal means that the server cannot be dated, never BUSY or the like.
		case err != nil && (section != wholeInfo || (!Denied(err) && !isUnknownCommand(err))):
			return err
		case section == wholeInfo:
			l.text, l.read, l.statsRead = infoText{text, make(map[string]string)}, asked, asked
		default:
			l.text.sections[section] = text
		}
	}
	var micros int64
	if clock.Err() == nil {
		micros = clock.Val().UnixMicro()
	}
	l.info = parseInfo(l.text.String(), micros, asked, time.Now())
	l.info.turn = turn
	l.takeSighting(sightingKey, sighting)
	return nil
}

// readSighting is for a server whose key was not known before it had said who it is.
func (l *link) readSighting(ctx context.Context, key string) (err error) {
	sighting := redis.NewCmd(ctx, "get", key)
	if key != "" {
		_, err = l.run(ctx, once{sighting})
	}
	l.takeSighting(key, sighting)
	return err
}

func (l *link) takeSighting(key string, reply *redis.Cmd) {
	text, _ := reply.Val().(string)
	l.sightingKey, l.info.Sighting, l.info.Unread = key, reign.ParseSighting(text), nil
	switch err := reply.Err(); {
	case err == nil, errors.Is(err, redis.Nil):
	case Denied(err), redis.HasErrorPrefix(err, "ASK"), redis.HasErrorPrefix(err, "WRONGTYPE"):
		l.sightingKey = "" // this will last, so the client goes by its own sight
	default:
		l.info.Unread = err
	}
}

// isUnknownCommand knows the words of Redis, and those of Envoy's proxy.
func isUnknownCommand(err error) bool {
	return redis.HasErrorPrefix(err, "unknown command") || redis.HasErrorPrefix(err, "unsupported command")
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
