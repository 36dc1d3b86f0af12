package engine

import (
	"context"
	"iter"
	"time"

	"github.com/goredlock/go-redlock/quorum"
	"github.com/goredlock/go-redlock/scripts"
)

// rounds is one round for each of a lease's names, all under way at once.
type rounds []*round

// ask starts a round for each part, in order, once prepare has filled it in.
func (l *Lease) ask(sent time.Time, prepare func(*part, *round)) rounds {
	rs := make(rounds, len(l.parts))
	for i := range l.parts {
		p, r := &l.parts[i], &round{engine: l.engine, sent: sent}
		r.Key, r.Trail = p.key, &p.trail
		prepare(p, r)
		rs[i] = r.start()
	}
	return rs
}

// wait returns the round whose verdict stands for all. It is granted only if all are.
func (rs rounds) wait(ctx context.Context, stop <-chan struct{}) *round {
	worst := rs[0]
	for _, r := range rs {
		if r.wait(ctx, stop) != granted && worst.verdict != refused {
			worst = r
		}
	}
	return worst
}

// then starts a goroutine for fn once every round has ended, and keeps none waiting.
func (rs rounds) then(fn func()) {
	for i, r := range rs {
		r.mu.Lock()
		ended := r.ended
		if !ended {
			r.next = func() { rs[i+1:].then(fn) }
		}
		r.mu.Unlock()
		if !ended {
			return
		}
	}
	go fn()
}

// refusals yields each reply that said no, once the rounds have been waited for.
func (rs rounds) refusals() iter.Seq[scripts.Reply] {
	return func(yield func(scripts.Reply) bool) {
		for _, r := range rs {
			for i, ballot := range r.ballots {
				if ballot.Vote == quorum.No && !yield(r.detail(i).Reply) {
					return
				}
			}
		}
	}
}

func (l *Lease) restartRule() quorum.RestartRule {
	return l.engine.restartRule(max(l.terms.TTL, l.terms.MinHold))
}

func (p *part) claim(value string) scripts.Claim { return scripts.Claim{Key: p.key, Value: value} }

func (p *part) hold(value string, life time.Duration) scripts.Hold {
	return scripts.Hold{Claim: p.claim(value), Group: p.lease.terms.Kind.group(), TTL: life}
}
