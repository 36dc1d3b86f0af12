package transport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	// surveyEvery is the pause between surveys while a shard is in trouble.
	surveyEvery = 250 * time.Millisecond
	// askNextAfter is how long one member has to answer before the next is asked too.
	askNextAfter = 50 * time.Millisecond
)

var errNoSlots = errors.New("no slot is assigned")

// surveyor keeps a shardMap up to date, by asking the Cluster's members for their slots.
type surveyor struct {
	*shardMap
	ctx       context.Context // ends when the endpoint is closed
	ioTimeout time.Duration
	seeds     []string
	// source, if set, is the user's own function for the slots, as a Sentinel group's may be.
	source func(context.Context) ([]redis.ClusterSlot, error)
	// group, if set, asks a Sentinel group for the primary of the one shard.
	group func(context.Context) (string, error)

	surveyMu sync.Mutex
	latest   *survey // nil unless the node is known to be a Cluster
	wanted   bool    // one more is due after the pause
	watching bool
}

// survey is one round of questions. err may be read once done is closed.
type survey struct {
	done chan struct{}
	err  error
}

// update waits for a survey, which may be one that is under way.
func (s *surveyor) update(ctx context.Context) error {
	s.surveyMu.Lock()
	if s.latest == nil || isClosed(s.latest.done) {
		started := &survey{done: make(chan struct{})}
		s.latest = started
		go func() {
			defer close(started.done)
			started.err = s.load()
		}()
	}
	current := s.latest
	s.surveyMu.Unlock()
	select {
	case <-current.done:
		return current.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// isCluster reports whether there has been reason to ask for slots.
func (s *surveyor) isCluster() bool {
	s.surveyMu.Lock()
	defer s.surveyMu.Unlock()
	return s.latest != nil
}

// updateSoon has a Cluster surveyed in the background, and again while any shard is in trouble.
func (s *surveyor) updateSoon() {
	s.surveyMu.Lock()
	defer s.surveyMu.Unlock()
	s.wanted = s.latest != nil
	if s.wanted && !s.watching {
		s.watching = true
		go s.watch()
	}
}

func (s *surveyor) watch() {
	for s.takeWish() {
		_ = s.update(s.ctx) // the map stays as it is
		select {
		case <-time.After(surveyEvery):
		case <-s.ctx.Done():
			return
		}
	}
}

func (s *surveyor) takeWish() bool {
	s.surveyMu.Lock()
	defer s.surveyMu.Unlock()
	troubled := slices.ContainsFunc(s.owning(), func(number int) bool { return s.look(number).troubled })
	s.watching, s.wanted = s.wanted || troubled, false
	return s.watching
}

// load installs the first answer. A member that is frozen costs it only askNextAfter.
func (s *surveyor) load() error {
	ctx, cancel := context.WithTimeout(s.ctx, s.ioTimeout)
	defer cancel()
	if s.group != nil {
		_, err := s.askGroup(ctx)
		return err
	}
	if s.source != nil {
		ranges, err := s.source(ctx)
		return s.accept(ranges, hidePassword(err))
	}
	type answer struct {
		ranges []redis.ClusterSlot
		err    error
	}
	members := s.informants()
	answers := make(chan answer, len(members))
	var err error
	for asked, open := 0, 0; asked < len(members) || open > 0; {
		if asked < len(members) {
			go func(member shard) {
				ranges, err := s.ask(ctx, member)
				answers <- answer{ranges, err}
			}(members[asked])
			asked, open = asked+1, open+1
		}
		select {
		case a := <-answers:
			failure := s.accept(a.ranges, a.err)
			if open--; failure == nil {
				return nil
			}
			err = cmp.Or(err, failure)
		case <-time.After(askNextAfter):
		case <-ctx.Done():
			return cmp.Or(err, fmt.Errorf("CLUSTER SLOTS: no answer within %v", s.ioTimeout))
		}
	}
	return cmp.Or(err, errors.New("the Cluster has no address"))
}

// askGroup returns the primary that the Sentinels name, and follows them there.
func (s *surveyor) askGroup(ctx context.Context) (string, error) {
	primary, err := s.group(ctx)
	if err != nil {
		return "", fmt.Errorf("%w: %w", errNoPrimary, err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.setPrimary(s.shards[0], primary)
	return primary, nil
}

func (s *surveyor) accept(ranges []redis.ClusterSlot, err error) error {
	ranges = slices.DeleteFunc(slices.Clone(ranges), func(r redis.ClusterSlot) bool { return len(r.Nodes) == 0 })
	if err == nil && len(ranges) == 0 {
		err = errNoSlots
	}
	if err != nil {
		return fmt.Errorf("CLUSTER SLOTS: %w", err)
	}
	s.install(ranges)
	return nil
}

// informants returns the ways to ask: first the primaries that are in order, and last those
// that are not, as one that is cut off from the others does not know that it was replaced.
func (s *surveyor) informants() []shard {
	s.mu.Lock()
	defer s.mu.Unlock()
	var sound, others, troubled []shard
	for _, known := range s.shards {
		switch {
		case known.empty && known.given != nil:
			others = append(others, *known)
		case known.empty:
		case known.troubled:
			troubled = append(troubled, *known)
		default:
			sound = append(sound, *known)
		}
		for _, addr := range known.members {
			if addr != known.primary {
				others = append(others, shard{primary: addr})
			}
		}
	}
	for _, addr := range s.seeds {
		others = append(others, shard{primary: addr})
	}
	rand.Shuffle(len(sound), func(i, j int) { sound[i], sound[j] = sound[j], sound[i] })
	return slices.Concat(sound, others, troubled)
}

func (s *surveyor) ask(ctx context.Context, member shard) ([]redis.ClusterSlot, error) {
	client, err := s.client(member)
	if err != nil {
		return nil, err
	}
	return askRanges(ctx, client.WithTimeout(s.ioTimeout))
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
