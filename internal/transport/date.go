package transport

import (
	"context"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/goredlock/go-redlock/clock"
	"github.com/goredlock/go-redlock/internal/cluster"
	"github.com/goredlock/go-redlock/internal/pause"
	"github.com/goredlock/go-redlock/internal/reign"
	"github.com/goredlock/go-redlock/scripts"
)

// This file does the I/O from which package reign dates a server: it reads and stores the
// sighting, and has the authority asked when that is due.

// sightingLife lets a job that runs once a month find the sighting that it left.
const sightingLife = 40 * 24 * time.Hour

var (
	errOutdated      = errors.New("its address now leads to another server")
	errUnlisted      = errors.New("the Cluster has yet to show its slots")
	errSightingMoved = errors.New("its slots have changed")
)

// rules returns what is assumed of a server's node.
func (e *endpoint) rules(of *Info) reign.Rules {
	rules := e.Rules
	rules.Lag, rules.Managed = reign.MajorityLag(rules.Horizon), true
	// One shard is no majority to outvote its old primary, and a user's function is as good as an address.
	if e.group == nil && (!of.Cluster || e.source != nil || len(e.Shards()) == 1) {
		rules.Lag, rules.Managed = reign.AddressLag(rules.Horizon), false
	}
	return rules
}

// sightingKey returns the key of a shard's sighting, or nothing if its slots are not known. Clients
// with acknowledgements have one of their own, as more events begin a reign for them.
func (e *endpoint) sightingKey(shard int) string {
	suffix := ".reign" + scripts.ReservedSuffix
	if e.Acks > 0 {
		suffix = ".reign-acks" + scripts.ReservedSuffix
	}
	if s := e.Snapshot(shard); s.Empty || s.Unlisted {
		return ""
	}
	// A prefix with a hash tag of its own leads to one shard only, so on the others it goes second.
	if cluster.Slot(e.Prefix+"{0}") == cluster.Slot(e.Prefix+"{1}") && e.Route(e.Prefix+"{0}") != shard {
		return e.TaggedKey(shard, "", e.Prefix+suffix)
	}
	return e.KeyOn(shard, suffix)
}

// completeInfo adds what a link's new reading lacks: where it is from, and the sighting.
func (c *conn) completeInfo(ctx context.Context, l *link, s cluster.Shard) error {
	info := l.info
	info.shard = c.shard
	if !s.ViaGiven {
		info.Member = s.Primary
	}
	info.Replicated = info.Replicated || c.group != nil
	if c.Acks == 0 {
		info.Epoch = ""
	}
	if info.Cluster {
		c.startSurveying(ctx)
	}
	c.history.answered.Store(true)
	info.BehindAddress = !c.rules(info).Managed
	if key := c.sightingKey(c.shard); key != l.sightingKey && info.Process != "" && !info.Sentinel && !info.Replica {
		if err := l.readSighting(ctx, key); err != nil {
			return err
		}
	}
	// To go by our own sight meanwhile would move the date forward for every client.
	if s := c.Snapshot(c.shard); info.Promotion != "" && l.sightingKey == "" && (s.Empty || s.Unlisted) {
		info.Unread = errUnlisted
		c.refreshSoon()
	}
	if addr, moved := redis.IsMovedError(info.Unread); moved && !info.Replica {
		c.follow(ctx, l.sightingKey, addr, true)
		return errSightingMoved
	}
	return nil
}

// date works out the reign of the link's server. It waits for the authority only if that has to
// answer before a yes can count, or if patient is set.
func (c *conn) date(ctx context.Context, l *link, patient bool) error {
	var (
		info   *Info
		answer *inquiry
		isNew  bool
	)
	update := func() {
		l.version, answer = c.history.version.Load(), c.history.answer.Load()
		next, began := c.dated(l, answer)
		info, isNew = next, isNew || began
	}
	update()
	if q, waits := c.inquireIfDue(info, answer, patient); waits {
		c.await(ctx, q.done, q.asked.Add(2*c.Timeout)) // the time of two exchanges, as it may have to dial
		update()
	}
	if answer.denies(info.Process) && answer.follows(info) {
		return errOutdated
	}
	if info.Reign.MayInherit(&info.Report) {
		if done := c.seekOldPrimary(c.history, info, l.lender.Options().Addr); done != nil && isNew {
			c.await(ctx, done, time.Now().Add(c.Timeout/4))
			update()
		}
	}
	l.info = info
	l.vouchDue, l.vouchOverdue = c.rules(info).VouchDue(&info.Reign)

	// A new client stores it even if it is no news, which keeps it from expiring.
	sighting, news := info.Reign.ToStore(&info.Report)
	if l.sightingKey == "" || sighting.Process == "" || (!news && !isNew) {
		return nil
	}
	call := scripts.Sight{Key: l.sightingKey, Sighting: sighting.String(), Life: sightingLife}
	_, err := l.run(ctx, newScriptCmd(ctx, call.Command(true))) // if the server refuses it, others only wait longer
	return err
}

// inquireIfDue has the authority asked, unless its last answer will do.
func (c *conn) inquireIfDue(info *Info, last *inquiry, patient bool) (_ *inquiry, waits bool) {
	now, failed := time.Now(), last != nil && last.err != nil
	due, overdue := c.rules(info).VouchDue(&info.Reign)
	switch {
	case info.Process == "" || (info.Reign.Pending && info.Unread != nil):
		return nil, false
	case info.Reign.Pending || last.denies(info.Process): // only an answer from after the reading can settle that
		if last.follows(info) {
			return nil, false
		}
		return c.inquire(c.history, info, true), true
	case !isPast(due, now), failed && now.Sub(last.answered) < c.askAgainAfter():
		return nil, false
	default:
		silent := failed && last.answered.Sub(last.asked) > c.Timeout // to wait for it again would hold up releases too
		return c.inquire(c.history, info, false), !silent && (patient || isPast(overdue, now))
	}
}

func (e *endpoint) askAgainAfter() time.Duration { return reign.Fresh(e.Rules.Horizon) / 8 }

// dated returns a copy of the link's reading, with its reign.
func (c *conn) dated(l *link, answer *inquiry) (_ *Info, isNew bool) {
	info := *l.info
	vouch := answer.vouch(info.Process)
	// A connection that has just been dialled is the address's own answer.
	if l.dialled && info.Member == "" && c.isOneAddress(&info) && l.borrowed.After(vouch.Asked) {
		vouch = reign.Vouch{Asked: l.borrowed, Answered: info.Seen}
	}
	info.Reign, isNew = c.history.next(c.rules(&info), &info.Report, vouch, c.Snapshot(c.shard).Failing)
	if answer != nil && info.Unread == nil {
		info.Reign.Doubt = answer.err
	}
	return &info, isNew
}

func (c *conn) await(ctx context.Context, done <-chan struct{}, until time.Time) {
	c.gate.Untimed(func() { pause.For(ctx, done, time.Until(until)) })
}

func isPast(t, now time.Time) bool { return !t.IsZero() && clock.Left(now, t) <= 0 }
