// Package delay is a TCP proxy that makes a loopback server seem far away. It adds latency
// without limiting throughput: any amount of data can be on its way at once.
package delay

import (
	"bytes"
	"context"
	"io"
	"log"
	"net"
	"sync"
	"time"
)

// maxInFlight bounds the replies on their way over one connection, far above what a benchmark reaches.
const maxInFlight = 1024

// Proxy passes requests on at once and holds replies back for the whole round trip. A client
// cannot tell that from half the delay each way, and it takes half the timers.
type Proxy struct {
	listener  net.Listener
	target    string
	roundTrip time.Duration
	cancel    context.CancelFunc
	running   sync.WaitGroup
}

// Start listens on a free loopback port and forwards to target.
func Start(target string, roundTrip time.Duration) (*Proxy, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	p := &Proxy{listener: listener, target: target, roundTrip: roundTrip, cancel: cancel}
	p.running.Go(func() { p.accept(ctx) })
	return p, nil
}

// Addr is the address for clients to dial.
func (p *Proxy) Addr() string { return p.listener.Addr().String() }

// Close ends every connection and waits for the proxy's goroutines.
func (p *Proxy) Close() {
	_ = p.listener.Close()
	p.cancel()
	p.running.Wait()
}

func (p *Proxy) accept(ctx context.Context) {
	for {
		client, err := p.listener.Accept()
		if err != nil {
			return
		}
		p.running.Go(func() {
			if err := p.serve(ctx, client); err != nil {
				log.Printf("delay: %v", err)
			}
		})
	}
}

type reply struct {
	data []byte
	due  time.Time
}

// serve relays until either side hangs up. It returns only errors of its own set-up.
func (p *Proxy) serve(ctx context.Context, client net.Conn) error {
	defer func() { _ = client.Close() }()
	alarm, err := newAlarm()
	if err != nil {
		return err
	}
	defer alarm.close()
	server, err := net.Dial("tcp", p.target)
	if err != nil {
		return err
	}
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	p.running.Go(func() {
		<-ctx.Done()
		_, _ = client.Close(), server.Close()
	})
	p.running.Go(func() {
		defer hangUp()
		// The wrappers hide splice, which takes more system calls than copying for small messages.
		_, _ = io.Copy(struct{ io.Writer }{server}, struct{ io.Reader }{client})
	})

	replies := make(chan reply, maxInFlight)
	p.running.Go(func() { p.stamp(server, replies) })
	for r := range replies {
		alarm.sleepUntil(r.due)
		if _, err := client.Write(r.data); err != nil {
			hangUp()
		}
	}
	return nil
}

// stamp notes when each reply is due as it arrives, so that one reply's delay never adds to the next's.
func (p *Proxy) stamp(server net.Conn, replies chan<- reply) {
	defer close(replies)
	buf := make([]byte, 32<<10)
	for {
		n, err := server.Read(buf)
		if err != nil {
			return
		}
		replies <- reply{bytes.Clone(buf[:n]), time.Now().Add(p.roundTrip)}
	}
}
