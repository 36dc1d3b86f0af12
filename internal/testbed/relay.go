package testbed

import (
	"bytes"
	"context"
	"math/rand/v2"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// maxQueued bounds the chunks that are on their way in one direction of a connection.
const maxQueued = 1024

// relay carries one direction of one connection. Reading runs ahead of writing, so that a latency
// is paid once, and not for each chunk in turn.
//
// When it ends, it closes only the side that it writes to. So requests that are on their way
// arrive even if the client has hung up.
type relay struct {
	spell   *atomic.Pointer[spell]
	replies bool
	tap     Tap

	unwritten atomic.Int32 // chunks that were queued
	alarm     alarm
}

type queued struct {
	Chunk
	due time.Time
}

func (r *relay) run(ctx context.Context, from, to net.Conn) {
	queue := make(chan queued, maxQueued)
	var writer sync.WaitGroup
	writer.Go(func() {
		r.write(ctx, queue, to)
		r.alarm.close()
		_ = to.Close()
		for range queue { // lets the reader finish
		}
	})
	r.read(ctx, from, to, queue)
	close(queue)
	writer.Wait()
}

func (r *relay) read(ctx context.Context, from, to net.Conn, queue chan<- queued) {
	buf := make([]byte, 32<<10)
	for {
		n, err := from.Read(buf)
		if err != nil || ctx.Err() != nil {
			return
		}
		// The condition is read first, so that whoever learns of a chunk from the tap can change it for later ones alone.
		condition, c := r.spell.Load().Condition, Chunk{Data: buf[:n]}
		if r.tap != nil {
			c = r.tap(c.Data)
		}
		latency, unhindered := r.latency(condition), !condition.Blocks() && c.Hold == nil && !c.HangUp
		switch {
		case len(c.Data) == 0 && !c.HangUp:
		case unhindered && latency == 0 && r.unwritten.Load() == 0:
			// A copy and a change of goroutine would add to what the benchmarks measure.
			if _, err := to.Write(c.Data); err != nil {
				return
			}
		default:
			c.Data = bytes.Clone(c.Data)
			r.unwritten.Add(1)
			queue <- queued{c, time.Now().Add(latency)}
		}
	}
}

func (r *relay) latency(c Condition) time.Duration {
	if r.replies {
		return c.ReplyLatency
	}
	return c.RequestLatency
}

func (r *relay) write(ctx context.Context, queue <-chan queued, to net.Conn) {
	for c := range queue {
		passes := r.await(ctx, c)
		if !passes {
			return
		}
		if _, err := to.Write(c.Data); err != nil {
			return
		}
		r.unwritten.Add(-1)
	}
}

// await waits until a chunk's time has come, and reports whether it passes. If not, the connection ends.
func (r *relay) await(ctx context.Context, c queued) bool {
	s := r.awaitUncut(ctx)
	if (s.LoseReplies && r.replies) || (s.LoseRequests && !r.replies) {
		awaitClosed(ctx, s.over)
		return false
	}
	if rand.Float64() < s.ResetChance {
		return false
	}
	r.alarm.sleepUntil(ctx, c.due)
	if c.Hold != nil {
		awaitClosed(ctx, c.Hold)
	}
	r.awaitUncut(ctx) // a cut also stops what is on its way
	return ctx.Err() == nil && !c.HangUp
}

// awaitUncut returns the first spell that is no cut, unless ctx ends first.
func (r *relay) awaitUncut(ctx context.Context) *spell {
	s := r.spell.Load()
	for ; s.Cut && ctx.Err() == nil; s = r.spell.Load() {
		awaitClosed(ctx, s.over)
	}
	return s
}

func awaitClosed(ctx context.Context, ch <-chan struct{}) {
	select {
	case <-ch:
	case <-ctx.Done():
	}
}
