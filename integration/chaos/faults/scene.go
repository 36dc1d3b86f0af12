package faults

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/goredlock/go-redlock/integration/chaos/history"
	"github.com/goredlock/go-redlock/integration/chaos/network"
	"github.com/goredlock/go-redlock/integration/chaos/schedule"
	"github.com/goredlock/go-redlock/integration/chaos/worker"
	"github.com/goredlock/go-redlock/integration/chaos/workload"
)

const (
	// sceneNames is how many names an ambush plays with, so that a race has several chances.
	sceneNames = 6
	// throughout is the work of a hold that lasts until the scene ends.
	throughout = time.Hour
)

var ambushes = map[schedule.Kind]func(*scene){
	schedule.SlowReplies:       (*scene).slowReplies,
	schedule.LateMajority:      (*scene).lateMajority,
	schedule.LateRelease:       (*scene).lateRelease,
	schedule.ExpireUnderHolder: (*scene).expireUnderHolder,
	schedule.ReclaimThenCut:    (*scene).reclaimThenCut,
	schedule.Evict:             (*scene).evict,
	schedule.ReclaimMidRenewal: (*scene).reclaimMidRenewal,
	schedule.WanderingReplica:  (*scene).wanderingReplica,
	schedule.RestartAfterWin:   (*scene).restartAfterWin,
	schedule.RestartMajority:   (*scene).restartMajority,
	schedule.RestartUnseen:     (*scene).restartUnseen,
	schedule.RestartHalf:       (*scene).restartHalf,
	schedule.ForgottenVote:     (*scene).forgottenVote,
	schedule.HealOverVote:      (*scene).healOverVote,
	schedule.Alias:             (*scene).alias,
	schedule.NewClient:         (*scene).newClient,
	schedule.OutlastGrace:      (*scene).outlastGrace,
	schedule.PromoteAfterWin:   (*scene).promoteAfterWin,
	schedule.SplitPrimary:      (*scene).splitPrimary,
	schedule.FlipEndpoint:      (*scene).flipEndpoint,
	schedule.LateReplica:       (*scene).lateReplica,
	schedule.LongTTLReplica:    (*scene).longTTLReplica,
	schedule.ReshardInGrace:    (*scene).reshardInGrace,
}

// A scene is one ambush. It invites guests, which are workers that do only what they are told,
// while the others go on with their work. It judges nothing: the guests' holds enter the
// history like any others. After an error its methods do nothing, so an ambush reads as a list.
type scene struct {
	*Target
	ctx   context.Context
	err   error
	order []int // the servers, shuffled
	names []string
	ttl   time.Duration // that guests ask for

	began  history.Mark
	guests []*worker.Process
	undo   []func() error
	// hitsServers is set once it has done something that can cost any worker its locks.
	hitsServers bool
}

type guest = *worker.Process

func (t *Target) ambush(ctx context.Context, f schedule.Fault, in *Injected) error {
	s := &scene{Target: t, ctx: ctx, order: f.Servers, began: t.Recorder.Mark()}
	for i := range sceneNames {
		s.names = append(s.names, fmt.Sprintf("guest{%d}-%d", t.lives, i)) // all on one shard
	}
	t.guestNames = s.names
	ambushes[f.Kind](s)
	err := errors.Join(s.err, s.strike())
	if !s.hitsServers {
		for _, g := range s.guests {
			in.Workers = append(in.Workers, g.Worker())
		}
	}
	return err
}

// strike sends the guests away, and then puts everything back.
func (s *scene) strike() error {
	for _, g := range s.guests {
		g.Kill() // their keys expire, and nobody uses those names again
	}
	s.ClearLinks()
	return s.restore()
}

// restore undoes what was done to the servers.
func (s *scene) restore() (err error) {
	for _, undo := range slices.Backward(s.undo) {
		err = errors.Join(err, undo())
	}
	s.undo = nil
	return err
}

func (s *scene) do(f func() error) {
	if s.err == nil {
		s.err = f()
	}
}

func (s *scene) sleep(d time.Duration) { s.do(func() error { return Sleep(s.ctx, d) }) }

// A trait changes a guest's configuration.
type trait func(*worker.Config)

func strict(c *worker.Config) { c.Client.Strict = true }

// invite starts a guest of the version on trial, which cannot reach some servers.
func (s *scene) invite(without []int, traits ...trait) guest {
	return s.inviteAs(s.Version, without, traits...)
}

// inviteFirstVersion returns nil, which takes no orders, if that version is not in the run.
func (s *scene) inviteFirstVersion(without []int) guest {
	if s.Programs[history.First] == "" {
		return nil
	}
	return s.inviteAs(history.First, without)
}

func (s *scene) inviteAs(version history.Version, without []int, traits ...trait) (g guest) {
	s.do(func() (err error) {
		row := schedule.Workers + len(s.guests)
		s.setLinks(row, without, refusing)
		g, err = s.StartWorker(s.ctx, row, version, func(c *worker.Config) {
			c.Width = 0
			for _, apply := range traits {
				apply(c)
			}
		})
		if err == nil {
			s.guests = append(s.guests, g)
		}
		return err
	})
	return g
}

// refusing delivers nothing, not even later.
var refusing = network.Condition{ResetChance: 1}

func (s *scene) link(g guest, c network.Condition, servers ...int) {
	if s.err == nil {
		s.setLinks(g.Worker(), servers, c)
	}
}

func (s *scene) cut(g guest, servers ...int) { s.link(g, refusing, servers...) }

func (s *scene) mend(g guest, servers ...int) { s.link(g, network.Condition{}, servers...) }

// everyServer includes the Sentinels.
func (s *scene) everyServer() []int { return upTo(len(s.All())) }

// redirect makes a guest's link to one server lead to another.
func (s *scene) redirect(g guest, from, to int) {
	s.do(func() error {
		s.undo = append(s.undo, func() error { return s.Mesh.Redirect(g.Worker(), from, s.Servers[from].Addr()) })
		return s.Mesh.Redirect(g.Worker(), from, s.Servers[to].Addr())
	})
}

func (s *scene) tell(g guest, o worker.Order) {
	if g != nil {
		s.do(func() error { return g.Order(o) })
	}
}

// pursue has a guest try for names until it has them, and then keep them.
func (s *scene) pursue(g guest, names []string) {
	s.tell(g, worker.Order{Names: names, TTL: s.ttl, Work: throughout})
}

// win is pursue, and returns as soon as the guest has them all, with their tokens.
func (s *scene) win(g guest, names []string) {
	s.pursue(g, names)
	s.require(g, names)
}

func (s *scene) require(g guest, names []string) {
	if !s.gets(g, names, Patience) && s.err == nil {
		s.err = fmt.Errorf("%s did not get %v in %v, with nothing in its way", g.Config.Client.ID, names, Patience)
	}
}

// gets waits until a guest has had all of some names, and reports whether it did in time.
func (s *scene) gets(g guest, names []string, within time.Duration) bool {
	for end := time.Now().Add(within); s.err == nil && time.Now().Before(end); s.sleep(5 * time.Millisecond) {
		had := s.Recorder.Since(s.began, func(h *history.Hold) bool {
			return h.Workload == workload.Guest && h.Client.ID == g.Config.Client.ID && h.Ready != 0 && slices.Contains(names, h.Names[0])
		})
		if len(had) == len(names) {
			return true
		}
	}
	return false
}

// prepare sets the guests' TTL, and waits until no server is young for it. Any second
// holder is then the ambush's own doing.
func (s *scene) prepare(ttl time.Duration) {
	s.ttl = ttl
	var latest history.Time
	for _, l := range s.Lapses {
		if l.Cause != history.Expiry {
			latest = max(latest, l.To)
		}
	}
	s.sleep(latest + ttl + ttl/50 + 2*time.Second - s.Clock.Now())
}
