package transport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/singleflight"

	"github.com/goredlock/go-redlock/internal/cluster"
	"github.com/goredlock/go-redlock/internal/pause"
)

const (
	// surveyEvery is the least pause between surveys in the background.
	surveyEvery = 250 * time.Millisecond
	// askNextAfter is how long one member has to answer before the next is asked too.
	askNextAfter = 50 * time.Millisecond
)

var errNoSlots = errors.New("no slot is assigned")

// surveyor keeps a node's map up to date. A survey asks a Cluster for its slots, or a group's
// Sentinels for its primary.
type surveyor struct {
	*cluster.Map
	members
	seeds []string
	// source, if set, is the user's own function for the slots, as a Sentinel group's may be.
	source func(context.Context) ([]redis.ClusterSlot, error)
	// group, if set, asks a Sentinel group for the primary of the one shard.
	group func(context.Context) (string, error)

	surveys       singleflight.Group
	surveying     atomic.Bool // there has been reason for a survey, as there never is on a plain server
	refreshWanted chan struct{}
}

// refresh waits for a survey, which may be one that is under way.
func (s *surveyor) refresh(ctx context.Context) error {
	already := s.surveying.Swap(true)
	if !already {
		go s.keepFresh()
	}
	select {
	case result := <-s.surveys.DoChan("", func() (any, error) { return nil, s.survey() }):
		return result.Err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// startSurveying is called on any sign of a Cluster, which INFO does not always show.
func (s *surveyor) startSurveying(ctx context.Context) {
	if !s.surveying.Load() {
		_ = s.refresh(ctx) // where that is denied, redirections fill in the map
	}
}

// refreshSoon asks for a survey in the background.
func (s *surveyor) refreshSoon() {
	if s.surveying.Load() {
		pause.Signal(s.refreshWanted)
	}
}

// ReportFailure implements [Endpoint].
func (s *surveyor) ReportFailure(shard int) {
	s.SetFailing(shard, true)
	s.refreshSoon()
}

// keepFresh surveys when that is wanted, and again for as long as any shard is failing.
func (s *surveyor) keepFresh() {
	for s.ctx.Err() == nil {
		select {
		case <-s.refreshWanted:
			_ = s.refresh(s.ctx) // after a failure the map stays as it is
		case <-s.ctx.Done():
		}
		pause.For(s.ctx, nil, surveyEvery)
		if slices.ContainsFunc(s.Shards(), func(shard int) bool { return s.Snapshot(shard).Failing }) {
			s.refreshSoon()
		}
	}
}

func (s *surveyor) survey() (err error) {
	ctx, cancel := context.WithTimeout(s.ctx, s.ioTimeout)
	defer cancel()
	switch {
	case s.group != nil:
		_, err = s.askGroup(ctx)
	case s.source != nil:
		_, err = s.askSource(ctx)
	default:
		members := s.MembersToAsk(s.seeds)
		_, err = s.installFirst(ctx, len(members), askNextAfter, func(i int) ([]cluster.Range, error) { return s.ask(ctx, members[i]) })
	}
	return err
}

// installFirst asks n members in turn, and installs the first map that it gets. It asks the next
// when one fails, or after patience, which is all that a frozen member costs.
func (s *surveyor) installFirst(ctx context.Context, n int, patience time.Duration, ask func(int) ([]cluster.Range, error)) (_ []cluster.Range, err error) {
	type answer struct {
		ranges []cluster.Range
		err    error
	}
	answers := make(chan answer, n)
	for asked, failed := 0, 0; failed < n; {
		var overdue <-chan time.Time
		if i := asked; i < n {
			go func() {
				ranges, err := ask(i)
				answers <- answer{ranges, err}
			}()
			asked, overdue = asked+1, time.After(patience)
		}
		select {
		case a := <-answers:
			failure := s.install(a.ranges, a.err)
			if failure == nil {
				return a.ranges, nil
			}
			failed, err = failed+1, cmp.Or(err, failure)
		case <-overdue:
		case <-ctx.Done():
			return nil, cmp.Or(err, fmt.Errorf("CLUSTER SLOTS: no answer within %v", s.ioTimeout))
		}
	}
	return nil, cmp.Or(err, errors.New("the Cluster has no address"))
}

func (s *surveyor) install(ranges []cluster.Range, err error) error {
	if err != nil || len(ranges) == 0 {
		return fmt.Errorf("CLUSTER SLOTS: %w", cmp.Or(err, errNoSlots))
	}
	s.retire(s.Install(ranges, time.Now())...)
	return nil
}

func (s *surveyor) ask(ctx context.Context, member cluster.Shard) ([]cluster.Range, error) {
	client, err := s.clientOf(member)
	if err != nil {
		return nil, err
	}
	return askRanges(ctx, client, s.ioTimeout)
}

// askSource installs what the user's function says.
func (s *surveyor) askSource(ctx context.Context) ([]cluster.Range, error) {
	slots, err := s.source(ctx)
	ranges := rangesOfSlots(slots)
	return ranges, s.install(ranges, hidePassword(err))
}

// askGroup returns the primary that the Sentinels name, and follows them there.
func (s *surveyor) askGroup(ctx context.Context) (string, error) {
	primary, err := s.group(ctx)
	if err != nil {
		return "", fmt.Errorf("%w: %w", errNoPrimary, err)
	}
	s.retire(s.SetPrimary(0, primary))
	return primary, nil
}
