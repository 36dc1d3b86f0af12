package sim

import (
	"bytes"
	"math/rand/v2"
	"net"
	"regexp"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"
)

// weather is what a link does to the messages that enter it.
type weather struct {
	// A message takes between half of its direction's delay and all of it.
	requestDelay, replyDelay time.Duration
	// The chances that a message is lost with its connection, and that a request
	// loses its connection but arrives all the same, up to lateBy later.
	drop, late float64
	lateBy     time.Duration
	// A partition holds every message back until then, as TCP does.
	cutUntil time.Time
}

// link is the way from one client to one node, for all connections between them.
type link struct {
	world *world
	name  string
	salt  uint64
	calm  weather

	mu      sync.Mutex
	weather weather
}

func (l *link) set(w weather) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.weather = w
}

// message is what one read of a connection returned; no data stands for its end.
type message struct {
	data []byte
	due  time.Time
}

// connection is one of a link's. The weather spares a subscription's handshake, during which
// go-redis holds a mutex. While another goroutine waits for that mutex the bubble's clock stands
// still, so a handshake that needed time to pass would never end.
type connection struct {
	*link
	spared atomic.Bool
}

// handshake matches the requests with which go-redis opens a connection.
var handshake = regexp.MustCompile(`(?i)^\*\d+\r\n\$\d+\r\n(hello|client)\r\n`)

func (l *link) relay(client, server net.Conn) {
	c := &connection{link: l}
	// Only the caller tells a subscription's connection from others, as they all open alike.
	c.spared.Store(bytes.Contains(debug.Stack(), []byte("(*PubSub)")))
	c.carry(client, server, true)
	c.carry(server, client, false)
}

// carry moves one direction of a connection, in order.
func (c *connection) carry(from, to net.Conn, requests bool) {
	inFlight := make(chan message, 64)
	c.world.carriers.Go(func() {
		defer close(inFlight)
		buffer := make([]byte, 16<<10)
		for {
			n, _ := from.Read(buffer) // an error comes without data
			m, breaks := message{data: bytes.Clone(buffer[:n])}, false
			if requests && !handshake.Match(m.data) {
				c.spared.Store(false)
			}
			if !c.spared.Load() {
				m, breaks = c.admit(m.data, requests)
			}
			inFlight <- m
			if n == 0 || breaks {
				_ = from.Close()
				return
			}
		}
	})
	c.world.carriers.Go(func() {
		for m := range inFlight {
			time.Sleep(time.Until(m.due))
			_, _ = to.Write(m.data) // the receiver may have hung up
		}
		if requests {
			time.Sleep(time.Microsecond) // lets the node run what it has just got
		}
		_ = to.Close()
	})
}

// admit decides a message's fate, and whether its sender loses the connection. The
// dice depend on the time and not on the order of calls, which is the scheduler's.
func (l *link) admit(data []byte, request bool) (m message, breaks bool) {
	l.mu.Lock()
	w := l.weather
	l.mu.Unlock()
	now := time.Now()
	dice := rand.New(rand.NewPCG(l.salt, uint64(now.UnixNano())))
	delay, what := w.replyDelay, "reply"
	if request {
		delay, what = w.requestDelay, "request"
	}
	m = message{data, now.Add(max(w.cutUntil.Sub(now), 0) + between(dice, delay/2, delay))}
	switch roll := dice.Float64(); {
	case len(data) == 0:
	case roll < w.drop:
		l.world.logf("%s drops a %s, and the connection", l.name, what)
		m.data, breaks = nil, true
	case request && roll < w.drop+w.late:
		m.due, breaks = m.due.Add(between(dice, 0, w.lateBy)), true
		l.world.logf("%s breaks; its request will land at %s", l.name, l.world.stamp(m.due))
	}
	return m, breaks
}

func between(dice *rand.Rand, least, most time.Duration) time.Duration {
	return least + time.Duration(dice.Int64N(int64(most-least)+1))
}

func pick[T any](dice *rand.Rand, choices ...T) T { return choices[dice.IntN(len(choices))] }
