package faults

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/goredlock/go-redlock/integration/chaos/deploy"
	"github.com/goredlock/go-redlock/integration/chaos/history"
	"github.com/goredlock/go-redlock/integration/chaos/schedule"
	"github.com/goredlock/go-redlock/integration/chaos/worker"
	"github.com/goredlock/go-redlock/integration/chaos/workload"
	"github.com/goredlock/go-redlock/internal/testbed"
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
	schedule.DeleteKeys:        (*scene).deleteKeys,
	schedule.ForceRelease:      (*scene).forceRelease,
	schedule.AboveHorizon:      (*scene).aboveHorizon,
	schedule.Spare:             (*scene).spare,
	schedule.LateAddress:       (*scene).lateAddress,
	schedule.LaggingAddress:    (*scene).laggingAddress,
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
	survivors   []int // as in a history's fault
}

type guest = *worker.Process

func (t *Target) ambush(ctx context.Context, f schedule.Fault, in *Injected) error {
	s := &scene{Target: t, ctx: ctx, order: f.Servers, began: t.Recorder.Mark()}
	for i := range sceneNames {
		s.names = append(s.names, fmt.Sprintf("guest{%d}-%d", t.started, i)) // all on one shard
	}
	t.guestNames = s.names
	ambushes[f.Kind](s)
	err := errors.Join(s.err, s.strike())
	in.Survivors = s.survivors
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

func (s *scene) sleep(d time.Duration) { s.do(func() error { return testbed.Sleep(s.ctx, d) }) }

// A trait changes a guest's configuration.
type trait func(*worker.Config)

// invite starts a guest, which cannot reach some servers.
func (s *scene) invite(without []int, traits ...trait) (g guest) {
	s.do(func() (err error) {
		row := schedule.Workers + len(s.guests)
		s.setLinks(row, without, refusing)
		g, err = s.StartWorker(s.ctx, row, func(c *worker.Config) {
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
var refusing = testbed.Condition{ResetChance: 1}

func (s *scene) link(g guest, c testbed.Condition, servers ...int) {
	if s.err == nil {
		s.setLinks(g.Worker(), servers, c)
	}
}

func (s *scene) cut(g guest, servers ...int) { s.link(g, refusing, servers...) }

func (s *scene) mend(g guest, servers ...int) { s.link(g, testbed.Condition{}, servers...) }

// everyServer includes the Sentinels.
func (s *scene) everyServer() []int { return upTo(len(s.All())) }

// point moves one guest's address.
func (s *scene) point(g guest, server int) {
	if s.err == nil {
		s.Mesh.Point(g.Worker(), server)
	}
}

// mustSurvive makes a violation of any loss by a guest, whose servers were away from a given time
// until now. A longer outage than a third of the horizon may cost it its locks, and then nothing is required.
func (s *scene) mustSurvive(g guest, awaySince history.Time) {
	if s.err == nil && s.Clock.Now()-awaySince <= s.Horizon()/3 {
		s.survivors = append(s.survivors, g.Worker())
	}
}

func (s *scene) tell(g guest, o worker.Order) {
	for _, name := range o.Names {
		s.Lives[name] = max(s.Lives[name], o.TTL)
	}
	s.do(func() error { return g.Order(o) })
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

// challenge is pursue with the shortest TTL on every other name. A rival cannot tell from its own
// TTL for how long a holder relies on a server.
func (s *scene) challenge(g guest, names []string) {
	for i, name := range names {
		s.tell(g, worker.Order{Names: []string{name}, TTL: []time.Duration{s.ttl, workload.TTL}[i%2], Work: throughout})
	}
}

// contest sets rivals on names whose holder is cut off. It returns once they have had them all.
func (s *scene) contest(names []string, rivals ...guest) {
	for _, g := range rivals {
		s.challenge(g, names)
	}
	s.requireOfAny(rivals, names)
	s.sleep(500 * time.Millisecond)
}

func (s *scene) require(g guest, names []string) { s.requireOfAny([]guest{g}, names) }

func (s *scene) requireOfAny(guests []guest, names []string) {
	if patience := Patience + s.pause(); !s.anyGets(guests, names, patience) && s.err == nil {
		s.err = fmt.Errorf("%s did not get %v in %v", guests[0].Config.Client.ID, names, patience)
	}
}

// gets waits until a guest has had all of some names, or the time is up.
func (s *scene) gets(g guest, names []string, within time.Duration) {
	s.anyGets([]guest{g}, names, within)
}

// anyGets is gets for several guests between them, and reports whether they did in time.
func (s *scene) anyGets(guests []guest, names []string, within time.Duration) bool {
	for end := time.Now().Add(within); s.err == nil && time.Now().Before(end); s.sleep(10 * time.Millisecond) {
		had := map[string]bool{}
		for _, h := range s.Recorder.Since(s.began, func(h *history.Hold) bool { return h.Workload == workload.Guest && h.Ready != 0 }) {
			if slices.Contains(names, h.Names[0]) && slices.ContainsFunc(guests, func(g guest) bool { return g.Worker() == h.Client.Worker }) {
				had[h.Names[0]] = true
			}
		}
		if len(had) == len(names) {
			return true
		}
	}
	return false
}

// prepare sets the guests' TTL, and waits until every independent master is past its grace. Any second
// holder is then the ambush's own doing. A deployment of one node has shown as much by recovering.
func (s *scene) prepare(ttl time.Duration) {
	s.ttl = ttl
	if s.Kind == deploy.Masters {
		s.sleep(s.PausedUntil() - s.Clock.Now())
	}
}

// configure changes a server's setting until the scene ends.
func (s *scene) configure(server int, name, value string) {
	s.do(func() error {
		admin := s.Servers[server].Admin()
		before, err := admin.ConfigGet(s.ctx, name).Result()
		if err != nil {
			return err
		}
		s.undo = append(s.undo, func() error { return admin.ConfigSet(s.ctx, name, before[name]).Err() })
		return admin.ConfigSet(s.ctx, name, value).Err()
	})
}
