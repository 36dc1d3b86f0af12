package transport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/goredlock/go-redlock/internal/cluster"
	"github.com/goredlock/go-redlock/internal/reign"
	"github.com/goredlock/go-redlock/quorum"
)

// An old primary does not know that it was replaced, so the node's authority is asked who the
// primary is: its Sentinels, its Cluster's primaries, or a new connection to its address.

// isolatedWithin is for a Cluster that does not show its slots, and a shard there that has never
// had a replica. It can be an old primary only if it has restarted out of its peers' reach, and
// Redis then stops it after cluster-node-timeout, which is 15 s by default.
const isolatedWithin = 5 * time.Minute

var errNotPrimary = errors.New("the Cluster's primaries do not name it as one of them")

// turns numbers readings and inquiries in the order in which they began. A clock can show the same
// time for both, as a coarse or a virtual one does.
var turns atomic.Uint64

// inquiry is one question to the authority. The fields after done may be read once that is closed.
type inquiry struct {
	asked time.Time
	turn  uint64
	// datesReign is set if the answer is to date a new primary's reign.
	datesReign bool
	done       chan struct{}

	answered time.Time
	named    string // the process
	err      error
}

// vouch returns the authority's word for a process, if the inquiry gave it.
func (q *inquiry) vouch(process string) reign.Vouch {
	if q == nil || q.err != nil || q.named != process {
		return reign.Vouch{}
	}
	return reign.Vouch{Asked: q.asked, Answered: q.answered}
}

// denies reports whether the authority named another process.
func (q *inquiry) denies(process string) bool { return q != nil && q.err == nil && q.named != process }

// follows reports whether the inquiry began after a reading did.
func (q *inquiry) follows(info *Info) bool { return q != nil && q.turn > info.turn }

// inquire returns an inquiry that is under way, or starts one. One that dates a reign must follow the reading.
func (e *endpoint) inquire(h *history, about *Info, datesReign bool) *inquiry {
	h.mu.Lock()
	defer h.mu.Unlock()
	if q := h.inquiry; q != nil && (!datesReign || (q.datesReign && q.follows(about))) {
		return q
	}
	q := &inquiry{asked: time.Now(), turn: turns.Add(1), datesReign: datesReign, done: make(chan struct{})}
	h.inquiry = q
	go func() {
		defer close(q.done)
		ctx, cancel := context.WithTimeout(e.ctx, e.IOTimeout)
		defer cancel()
		q.named, q.err = e.askAuthority(ctx, about, datesReign)
		q.answered = time.Now()
		h.mu.Lock()
		defer h.mu.Unlock()
		if h.inquiry == q {
			h.inquiry = nil
		}
		if last := h.answer.Load(); last == nil || last.turn < q.turn {
			h.answer.Store(q)
			h.version.Add(1)
		}
	}()
	return q
}

// askAuthority returns the process that is the primary of a server's shard.
func (e *endpoint) askAuthority(ctx context.Context, about *Info, datesReign bool) (process string, err error) {
	switch {
	case e.Snapshot(about.shard).Empty: // it is importing its first slot, and that slot's owner has sent us here
		return about.Process, nil
	case e.group != nil:
		primary, err := e.askGroup(ctx)
		if err == nil && primary != about.Member {
			err = errReplaced
		}
		return about.Process, err
	case about.Cluster && !about.Replicated && about.Uptime > isolatedWithin && !e.Installed():
		return about.Process, nil
	case about.Member == "" && e.isOneAddress(about):
		return e.dialAfresh(ctx)
	default:
		return about.Process, e.confirm(ctx, about.shard, about.Member, datesReign && about.Promotion != "")
	}
}

// isOneAddress reports whether nothing but the user's address says who a server's successor is.
// Some proxies call themselves a Cluster and show no slots. No real member hides its promotion.
func (e *endpoint) isOneAddress(about *Info) bool {
	if e.Installed() {
		return len(e.Shards()) == 1
	}
	return !about.Cluster || about.HidesPromotion
}

// dialAfresh returns the process to which a new connection to the user's address leads.
func (e *endpoint) dialAfresh(ctx context.Context) (process string, err error) {
	switch info, err := e.readAfresh(ctx, e.addrOf(cluster.Shard{ViaGiven: true}), 1); {
	case err != nil:
		return "", fmt.Errorf("a new connection failed: %w", err)
	case info.Replica:
		return "", errors.New("a new connection leads to a replica")
	default:
		return info.Process, nil
	}
}

// readAfresh asks who is at an address, through a client that lasts until ctx ends: a pool that has
// connections cannot be made to dial. The time of a first reading includes the dial.
func (e *endpoint) readAfresh(ctx context.Context, addr string, readings int) (*Info, error) {
	l, err := borrow(ctx, e.clientUntil(ctx, addr), e.IOTimeout, "")
	if err != nil {
		return nil, err
	}
	// The link is not given back, as go-redis complains if the client has been closed meanwhile.
	for ; readings > 1 && err == nil; readings-- {
		err = l.identify(ctx, "")
	}
	return l.info, err
}

// confirm returns nil if a majority of a Cluster's primaries have this address as one of them.
//
// An old primary and its successor each count themselves, so their majorities need not share a
// member. They do if the successor's first majority is of the others alone.
func (s *surveyor) confirm(ctx context.Context, number int, addr string, withoutItself bool) error {
	if s.source != nil {
		ranges, err := s.askSource(ctx)
		return cmp.Or(err, namesPrimary(ranges, addr))
	}
	if !s.Installed() {
		return errors.New("it does not show its Cluster's slots: allow +cluster|slots")
	}
	primaries := s.Shards()
	// One shard has nobody to outvote an old primary. Its authority is a new connection to the
	// first of the user's addresses that answers.
	if len(primaries) == 1 && len(s.seeds) > 0 {
		ranges, err := s.installFirst(ctx, len(s.seeds), 0, func(i int) ([]cluster.Range, error) {
			return askRanges(ctx, s.clientUntil(ctx, s.seeds[i]), s.ioTimeout)
		})
		return cmp.Or(err, namesPrimary(ranges, addr))
	}
	needed := quorum.Majority(len(primaries))
	if withoutItself && len(primaries) > 1 {
		primaries = slices.DeleteFunc(primaries, func(n int) bool { return n == number })
		needed = min(needed, len(primaries))
	}
	answers := make(chan error, len(primaries))
	for _, n := range primaries {
		go func() {
			ranges, err := s.ask(ctx, s.Snapshot(n))
			answers <- cmp.Or(err, namesPrimary(ranges, addr))
		}()
	}
	var failure error
	for open := len(primaries); needed > 0; open-- {
		if open < needed {
			if errors.Is(failure, errNotPrimary) {
				s.ReportFailure(number) // so that the survey asks the others first
			}
			return fmt.Errorf("too few of the Cluster's primaries agree: %w", failure)
		}
		err := <-answers
		if err == nil {
			needed--
		} else if !errors.Is(failure, errNotPrimary) {
			failure = err
		}
	}
	return nil
}

func namesPrimary(ranges []cluster.Range, addr string) error {
	if slices.ContainsFunc(ranges, func(r cluster.Range) bool { return r.Members[0] == addr }) {
		return nil
	}
	return errNotPrimary
}
