package transport

import (
	"context"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/goredlock/go-redlock/clock"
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
	if e.shards.group == nil && (!of.Cluster || e.shards.source != nil || len(e.Shards()) == 1) {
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
	if s := e.shards.look(shard); s.empty || s.unlisted {
		return ""
	}
	// A prefix with a hash tag of its own leads to one shard only, so on the others it goes second.
	if Slot(e.Prefix+"{0}") == Slot(e.Prefix+"{1}") && e.Route(e.Prefix+"{0}") != shard {
		return e.keyOn(shard, "", e.Prefix+suffix)
	}
	return e.KeyOn(shard, suffix)
}

// fillIn adds what a link's new reading lacks: where it is from, and the sighting.
func (d *direct) fillIn(ctx context.Context, l *link, s shard) error {
	info := l.info
	info.shard = d.shard
	if s.given == nil {
		info.Member = s.primary
	}
	info.Replicated = info.Replicated || d.shards.group != nil
	if d.Acks == 0 {
		info.Epoch = ""
	}
	if info.Cluster && !d.shards.isCluster() {
		_ = d.shards.update(ctx) // where that is denied, redirections fill in the map
	}
	d.history.meet(true)
	info.BehindAddress = !d.rules(info).Managed
	if key := d.sightingKey(d.shard); key != l.sightingKey && info.Process != "" && !info.Sentinel && !info.Replica {
		if err := l.readSighting(ctx, key); err != nil {
			return err
		}
	}
	// To go by our own sight meanwhile would move the date forward for every client.
	if s := d.shards.look(d.shard); info.Promotion != "" && l.sightingKey == "" && (s.empty || s.unlisted) {
		info.Unread = errUnlisted
		d.shards.updateSoon()
	}
	if addr, moved := redis.IsMovedError(info.Unread); moved && !info.Replica {
		d.shards.follow(l.sightingKey, reachable(addr, l.lender.Options().Addr), true)
		d.shards.updateSoon()
		return errSightingMoved
	}
	return nil
}

// date works out the reign of the link's server. It waits for the authority only if that has to
// answer before a yes can count, or if patient is set.
func (d *direct) date(ctx context.Context, l *link, patient bool) error {
	var (
		info   *Info
		answer *inquiry
		isNew  bool
	)
	update := func() {
		l.version, answer = d.history.version.Load(), d.history.answer.Load()
		next, began := d.dated(l, answer)
		info, isNew = next, isNew || began
	}
	update()
	if q, waits := d.inquireIfDue(info, answer, patient); waits {
		d.await(ctx, q.done, q.asked.Add(2*d.Timeout)) // the time of two exchanges, as it may have to dial
		update()
	}
	if answer.denies(info.Process) && !answer.asked.Before(info.Asked) {
		return errOutdated
	}
	if info.Reign.MayInherit(&info.Report) {
		if done := d.seekOldPrimary(d.history, info, l.lender.Options().Addr); done != nil && isNew {
			d.await(ctx, done, time.Now().Add(d.Timeout/4))
			update()
		}
	}
	l.info = info
	l.vouchDue, l.vouchOverdue = d.rules(info).VouchDue(&info.Reign)

	// A new client stores it even if it is no news, which keeps it from expiring.
	sighting, news := info.Reign.ToStore(&info.Report)
	if l.sightingKey == "" || sighting.Process == "" || (!news && !isNew) {
		return nil
	}
	call := scripts.Sight{Key: l.sightingKey, Sighting: sighting.String(), Life: sightingLife}
	_, err := l.run(ctx, newScriptCmd(ctx, call, true)) // if the server refuses it, others only wait longer
	return err
}

// inquireIfDue has the authority asked, unless its last answer will do.
func (d *direct) inquireIfDue(info *Info, last *inquiry, patient bool) (_ *inquiry, waits bool) {
	now, failed := time.Now(), last != nil && last.err != nil
	due, overdue := d.rules(info).VouchDue(&info.Reign)
	switch {
	case info.Process == "" || (info.Reign.Pending && info.Unread != nil):
		return nil, false
	case info.Reign.Pending || last.denies(info.Process): // only an answer from after the reading can settle that
		if last != nil && !last.asked.Before(info.Asked) {
			return nil, false
		}
		return d.inquire(d.history, info, info.Asked, true), true
	case !isPast(due, now), failed && now.Sub(last.answered) < d.askAgainAfter():
		return nil, false
	default:
		silent := failed && last.answered.Sub(last.asked) > d.Timeout // to wait for it again would hold up releases too
		return d.inquire(d.history, info, time.Time{}, false), !silent && (patient || isPast(overdue, now))
	}
}

func (e *endpoint) askAgainAfter() time.Duration { return reign.Fresh(e.Rules.Horizon) / 8 }

// dated returns a copy of the link's reading, with its reign.
func (d *direct) dated(l *link, answer *inquiry) (_ *Info, isNew bool) {
	info := *l.info
	vouch := answer.vouch(info.Process)
	// A connection that has just been dialled is the address's own answer.
	if l.dialled && info.Member == "" && d.isOneAddress(&info) && l.borrowed.After(vouch.Asked) {
		vouch = reign.Vouch{Asked: l.borrowed, Answered: info.Seen}
	}
	info.Reign, isNew = d.history.next(d.rules(&info), &info.Report, vouch, d.shards.look(d.shard).troubled)
	if answer != nil && info.Unread == nil {
		info.Reign.Doubt = answer.err
	}
	return &info, isNew
}

func (d *direct) await(ctx context.Context, done <-chan struct{}, until time.Time) {
	d.gate.Excuse(func() {
		select {
		case <-done:
		case <-ctx.Done():
		case <-time.After(time.Until(until)):
		}
	})
}

func isPast(t, now time.Time) bool { return !t.IsZero() && clock.Left(now, t) <= 0 }
