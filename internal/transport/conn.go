package transport

import (
	"context"
	"errors"
	"net"
	"os"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/goredlock/go-redlock/scripts"
)

var (
	errReplaced    = errors.New("another primary has taken its place")
	errNoSlotsLeft = errors.New("it owns no slot")
)

// conn implements Conn for one shard's primary. If the connection breaks, a script is missing or
// a merged call fails, it sends the whole batch again, in order and twice at most.
type conn struct {
	*endpoint
	shard   int
	history *history
	gate    Gate
	gated   *Info    // the server as this batch found it, before it was sent; nil until then
	met     []string // the IDs of the processes that have answered

	link     *link // nil while none is borrowed
	moves    int   // the shard's, when link was borrowed
	tight    bool  // link is to be given back after one exchange, as others are short of one
	batches  int   // since the last failure
	answered time.Time

	// Buffers for one batch.
	encoder encoder
	cmds    []redis.Cmder
}

func (c *conn) Close() { c.returnConn() }

func (c *conn) Exchange(ctx context.Context, batch []Command, results []Result) (*Info, error) {
	s := c.Snapshot(c.shard)
	if c.passesOn(batch) {
		c.returnConn()
		return nil, c.passOn(ctx, batch, results)
	}
	defer func() {
		if c.tight {
			c.returnConn()
		}
	}()
	c.gated = nil
	info, err := c.sendUntilDone(ctx, batch, results)
	if errors.Is(err, errNoSlotsLeft) {
		return c.Exchange(ctx, batch, results)
	}
	if err == nil {
		info, err = c.checkRefusals(ctx, info, batch, results)
	}
	if err != nil && !c.history.answered.Load() {
		err = explainFirstFailure(err)
	}
	if err != nil && c.gated == nil {
		err = Unsent{err}
	}
	if err != nil {
		return info, err
	}
	if s.Failing {
		c.SetFailing(c.shard, false)
	}
	c.redirect(ctx, batch, results)
	return info, nil
}

// passesOn reports whether the shard owns no slot, and is not importing one of the batch's either.
func (c *conn) passesOn(batch []Command) bool {
	return c.Snapshot(c.shard).Empty && !slices.ContainsFunc(batch, func(c Command) bool { return c.Asking })
}

func (c *conn) sendUntilDone(ctx context.Context, batch []Command, results []Result) (*Info, error) {
	met := c.met
	info, again, err := c.send(ctx, batch, results, compact)
	for form := withSources; again && form <= withMissingSources; form++ {
		earlier, broke := slices.Clone(results), err != nil
		if info, again, err = c.send(ctx, batch, results, form); err != nil {
			break
		}
		for i := range batch {
			results[i].Unapplied = results[i].Unapplied && !broke && earlier[i].Unapplied
			mayHaveRun := earlier[i].succeeded()
			if broke { // it may have run, unless a new process answers: then the hold was lost with the old one
				mayHaveRun = len(met) == 0 || results[i].From == nil || slices.Contains(met, results[i].From.Process)
			}
			if batch[i].Frees && mayHaveRun && results[i].Err == nil {
				results[i].Reply.Status = scripts.Granted
			}
		}
	}
	return info, err
}

// checkRefusals lets a renewal's no stand only if the reign that it was sent to goes on. A server
// that has been demoted or has evicted the key says no as well, and the holder can still reclaim.
func (c *conn) checkRefusals(ctx context.Context, from *Info, batch []Command, results []Result) (*Info, error) {
	var primary *Info
	for i := range results {
		r := &results[i]
		if _, renews := batch[i].Call.(scripts.Renew); !renews || r.Err != nil || r.Reply.Status != scripts.Refused {
			continue
		}
		if primary == nil {
			c.returnConn()
			var err error
			if primary, err = c.identify(ctx, false); err != nil {
				return primary, err
			}
		}
		if !primary.SameReign(c.gated) {
			r.Err, r.Detour, r.Shard = errReplaced, &Detour{Narrow: batch[i].Narrow}, c.shard
		}
	}
	return from, nil
}

func (r *Result) succeeded() bool { return r.Err == nil && r.Reply.Status == scripts.Granted }

// send sends a batch once, and reports whether sending it again could do better.
func (c *conn) send(ctx context.Context, batch []Command, results []Result, form form) (info *Info, again bool, err error) {
	if info, err = c.identify(ctx, len(batch) == 0); err != nil {
		return info, isBrokenConnection(err), err
	}
	// The user's address led to a Cluster, whose shards have numbers of their own from now on.
	if form == compact && info.Cluster && c.passesOn(batch) {
		return nil, false, errNoSlotsLeft
	}
	c.gated = info
	c.gate.Screen(info)
	var asks Assurances
	for i := range batch {
		if barred := batch[i].Barred; barred != nil {
			results[i] = Result{Err: barred, From: info, Unapplied: true, Barred: true}
		} else {
			asks = asks.with(batch[i].Assurances)
		}
	}
	messages := c.encoder.encode(ctx, batch, results, form, c.MixesKeys(info))
	defer clear(messages)
	defer c.encoder.cmds.reset()
	var unacked error
	if len(messages) > 0 {
		info, unacked, err = c.run(ctx, messages, asks)
		if err != nil {
			return nil, isBrokenConnection(err), err
		}
	}
	if !slices.Contains(c.met, info.Process) {
		c.met = append(c.met, info.Process)
	}
	for _, m := range messages {
		// One denied key fails all that was merged with it.
		if err := m.cmd.Err(); err != nil && (len(m.serves) > 1 || isNoScript(err)) {
			again = true
		}
		if IsCrossSlot(m.cmd.Err()) {
			c.refusedSlots.Store(true)
		}
		for n, i := range m.serves {
			r := &results[i]
			*r = m.result(n)
			if info.Replica {
				*r = Result{Err: ErrReplica}
			} else if batch[i].Counted && r.succeeded() {
				r.Err = unacked
			}
			r.From = info
		}
	}
	return info, again, nil
}

func isNoScript(err error) bool { return redis.HasErrorPrefix(err, "NOSCRIPT") }

// isBrokenConnection reports whether a new connection might succeed at once, as
// it does after a restart.
func isBrokenConnection(err error) bool {
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
		return false
	}
	return !errors.Is(err, os.ErrDeadlineExceeded) && !errors.Is(err, context.DeadlineExceeded) &&
		!errors.Is(err, context.Canceled) && !errors.Is(err, ErrReplica) && !errors.Is(err, errNoPrimary)
}
