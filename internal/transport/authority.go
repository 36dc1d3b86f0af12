package transport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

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

// inquiry is one question to the authority. The fields after done may be read once that is closed.
type inquiry struct {
	asked time.Time
	// founding is set if the answer is to date a new primary's reign.
	founding bool
	done     chan struct{}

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

// inquire returns an inquiry that is under way and began no earlier than notBefore, or starts one.
func (e *endpoint) inquire(h *history, about *Info, notBefore time.Time, founding bool) *inquiry {
	h.mu.Lock()
	defer h.mu.Unlock()
	if q := h.inquiry; q != nil && !isClosed(q.done) && !q.asked.Before(notBefore) && (q.founding || !founding) {
		return q
	}
	q := &inquiry{asked: time.Now(), founding: founding, done: make(chan struct{})}
	h.inquiry = q
	go func() {
		defer close(q.done)
		ctx, cancel := context.WithTimeout(e.shards.ctx, e.IOTimeout)
		defer cancel()
		q.named, q.err = e.askAuthority(ctx, about, founding)
		q.answered = time.Now()
		h.mu.Lock()
		defer h.mu.Unlock()
		if last := h.answer.Load(); last == nil || !last.asked.After(q.asked) {
			h.answer.Store(q)
			h.version.Add(1)
		}
	}()
	return q
}

// askAuthority returns the process that is the primary of a server's shard.
func (e *endpoint) askAuthority(ctx context.Context, about *Info, founding bool) (process string, err error) {
	s := e.shards.look(about.shard)
	switch {
	case s.empty: // it is importing its first slot, and that slot's owner has sent us here
		return about.Process, nil
	case e.shards.group != nil:
		primary, err := e.shards.askGroup(ctx)
		if err == nil && primary != about.Member {
			err = errReplaced
		}
		return about.Process, err
	case about.Cluster && !about.Replicated && about.Uptime > isolatedWithin && !e.shards.hasMap():
		return about.Process, nil
	case about.Member == "" && e.isOneAddress(about):
		return e.dialAfresh(ctx, e.shards.given)
	default:
		return about.Process, e.shards.confirm(ctx, about.shard, about.Member, founding && about.Promotion != "")
	}
}

// isOneAddress reports whether nothing but the user's address says who a server's successor is.
// Some proxies call themselves a Cluster and show no slots. No real member hides its promotion.
func (e *endpoint) isOneAddress(about *Info) bool {
	if e.shards.hasMap() {
		return len(e.Shards()) == 1
	}
	return !about.Cluster || about.HidesPromotion
}

// dialAfresh returns the process to which a new connection leads. A client's own pool cannot be
// made to dial, so this makes another client like it.
func (e *endpoint) dialAfresh(ctx context.Context, like singleServer) (process string, err error) {
	options := like.WithTimeout(e.IOTimeout).Options()
	own := memberOptions(options.Addr, options)
	own.Network, own.PoolSize, own.PipelinePoolSize = options.Network, 1, -1
	switch info, err := e.readAfresh(ctx, redis.NewClient(own), 1); {
	case err != nil:
		return "", fmt.Errorf("a new connection failed: %w", err)
	case info.Replica:
		return "", errors.New("a new connection leads to a replica")
	default:
		return info.Process, nil
	}
}

// readAfresh asks who is behind a new client, and closes it. The time of a first reading includes the dial.
func (e *endpoint) readAfresh(ctx context.Context, client *redis.Client, readings int) (*Info, error) {
	defer context.AfterFunc(ctx, func() { _ = client.Close() })() // which ends a read
	defer func() { _ = client.Close() }()
	l, err := borrow(ctx, discreet{client}, e.IOTimeout, "")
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
		ranges, err := s.source(ctx)
		return cmp.Or(s.accept(ranges, hidePassword(err)), namesPrimary(ranges, addr))
	}
	if !s.hasMap() {
		return errors.New("it does not show its Cluster's slots: allow +cluster|slots")
	}
	primaries := s.owning()
	if len(primaries) == 1 && len(s.seeds) > 0 {
		return s.confirmBySeeds(ctx, addr)
	}
	needed := quorum.Majority(len(primaries))
	if withoutItself && len(primaries) > 1 {
		primaries = slices.DeleteFunc(primaries, func(n int) bool { return n == number })
		needed = min(needed, len(primaries))
	}
	answers := make(chan error, len(primaries))
	for _, n := range primaries {
		go func() {
			ranges, err := s.ask(ctx, s.look(n))
			answers <- cmp.Or(err, namesPrimary(ranges, addr))
		}()
	}
	var failure error
	for open := len(primaries); needed > 0; open-- {
		if open < needed {
			if errors.Is(failure, errNotPrimary) {
				s.setTroubled(number, true) // so that the survey asks the others first
				s.updateSoon()
			}
			return fmt.Errorf("too few of the Cluster's primaries agree: %w", failure)
		}
		if err := <-answers; err == nil {
			needed--
		} else if !errors.Is(failure, errNotPrimary) {
			failure = err
		}
	}
	return nil
}

// confirmBySeeds is for a Cluster of one shard, which has nobody to outvote an old primary. Its
// authority is a new connection to the first of the user's addresses that answers.
func (s *surveyor) confirmBySeeds(ctx context.Context, addr string) (err error) {
	type answer struct {
		ranges []redis.ClusterSlot
		err    error
	}
	answers := make(chan answer, len(s.seeds))
	for _, seed := range s.seeds {
		client := s.newClient(seed)
		defer func() { _ = client.Close() }() // which ends the other reads
		go func() {
			ranges, err := askRanges(ctx, discreet{client}.WithTimeout(s.ioTimeout))
			answers <- answer{ranges, err}
		}()
	}
	for range s.seeds {
		a := <-answers
		if err = s.accept(a.ranges, a.err); err == nil {
			return namesPrimary(a.ranges, addr)
		}
	}
	return err
}

func namesPrimary(ranges []redis.ClusterSlot, addr string) error {
	if slices.ContainsFunc(ranges, func(r redis.ClusterSlot) bool { return len(r.Nodes) > 0 && r.Nodes[0].Addr == addr }) {
		return nil
	}
	return errNotPrimary
}
