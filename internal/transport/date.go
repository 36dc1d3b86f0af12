package transport

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/goredlock/go-redlock/scripts"
)

// No field of INFO says when a server was promoted, or when a replica last attached. So each
// is dated by the earliest of three moments, none of which can be before the event:
//
//   - when this client first saw it;
//   - when another client did, which left a sighting on the server;
//   - when a replica connected, as a promotion drops them all.

const (
	// sightingLife lets a job that runs once a month find the sighting that it left.
	sightingLife = 40 * 24 * time.Hour
	// maxDates bounds what a client remembers. It can read a date that it forgot from the server.
	maxDates = 4096
)

// dates has a time by which each promotion or epoch that was seen is sure to have begun.
type dates struct {
	mu sync.Mutex
	by map[string]time.Time
}

func (d *dates) get(event string) (time.Time, bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	date, known := d.by[event]
	return date, known
}

// keep returns the date that stands, which is the first that was given.
func (d *dates) keep(event string, date time.Time) time.Time {
	d.mu.Lock()
	defer d.mu.Unlock()
	if first, known := d.by[event]; known {
		return first
	}
	if d.by == nil || len(d.by) == maxDates {
		d.by = make(map[string]time.Time)
	}
	d.by[event] = date
	return date
}

// date fills in the dates of a link's new Info.
func (e *endpoint) date(ctx context.Context, l *link, shard int) (err error) {
	info := l.info
	if info.Promotion != "" {
		info.PromotedBy, err = e.dateEvent(ctx, l, shard, "promotion", info.Promotion, slices.Max)
	}
	if e.Acks > 0 && info.epoch != "" && !info.Replica && err == nil {
		info.SettledBy, err = e.dateEvent(ctx, l, shard, "epoch", info.epoch, slices.Min)
	}
	return err
}

// dateEvent dates one event. pick chooses the replica whose connection came after it.
// Whatever an ACL denies is left out.
func (e *endpoint) dateEvent(ctx context.Context, l *link, shard int, kind, id string, pick func([]int64) int64) (time.Time, error) {
	// A sighting is replicated, so it must name the process too.
	event := kind + ":" + l.info.ID + ":" + id
	if date, known := e.dates.get(event); known {
		return date, nil
	}
	replicas := redis.NewCmd(ctx, "client", "list", "type", "replica")
	if _, err := l.run(ctx, once{replicas}); err != nil {
		return time.Time{}, err
	}
	key, stored, err := e.readSighting(ctx, l, shard, "."+kind+scripts.ReservedSuffix)
	if err != nil {
		return time.Time{}, err
	}
	date := l.info.Seen
	list, _ := replicas.Text()
	if ages := connectionAges(list); len(ages) > 0 { // in whole seconds, and up to one too high
		date = earlier(date, time.Now().Add(-time.Duration(pick(ages)-1)*time.Second))
	}
	if l.info.Clock == 0 {
		return e.dates.keep(event, date), nil
	}
	if text, ours := strings.CutPrefix(stored, event+" "); ours {
		if micros, err := strconv.ParseInt(text, 10, 64); err == nil {
			date = earlier(date, l.info.Seen.Add(time.Duration(micros-l.info.Clock)*time.Microsecond))
		}
	}
	micros := l.info.Clock + date.Sub(l.info.Seen).Microseconds()
	_, err = l.run(ctx, once{redis.NewCmd(ctx, "set", key, event+" "+strconv.FormatInt(micros, 10), "px", sightingLife.Milliseconds())})
	return e.dates.keep(event, date), err
}

// readSighting returns a key for a sighting on the link's server, and what it holds. A Cluster's
// one endpoint leads to a shard that is known only by the keys that it accepts.
func (e *endpoint) readSighting(ctx context.Context, l *link, shard int, suffix string) (key, stored string, err error) {
	if l.info.Cluster && e.shards.owners.Load() == nil {
		_ = e.shards.update(ctx) // where that is denied, only the first key is tried
	}
	for _, candidate := range append([]int{shard}, e.Shards()...) {
		key = e.KeyOn(candidate, suffix)
		sighting := redis.NewCmd(ctx, "get", key)
		reply, err := l.run(ctx, once{sighting})
		if !redis.HasErrorPrefix(reply, "MOVED") {
			stored, _ = sighting.Text() // a denial is as good as none
			return key, stored, err
		}
	}
	return key, "", nil
}

// connectionAges reads a reply to CLIENT LIST.
func connectionAges(list string) (seconds []int64) {
	for field := range strings.FieldsSeq(list) {
		if text, isAge := strings.CutPrefix(field, "age="); isAge {
			age, _ := strconv.ParseInt(text, 10, 64) // zero is the safe side
			seconds = append(seconds, age)
		}
	}
	return seconds
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
