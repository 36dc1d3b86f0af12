package sim

import (
	"math/rand/v2"
	"time"
)

// storm injects faults for a while, and then mends them all. Only the given nodes
// may lose their data.
func (w *world) storm(dice *rand.Rand, lasts time.Duration, mortal []int) {
	end := time.Now().Add(lasts)
	down := map[int]bool{}
	for time.Now().Before(end) {
		c, n := dice.IntN(w.clients), dice.IntN(w.nodes)
		switch roll := dice.IntN(10); {
		case roll < 2 && len(mortal) > 0:
			n = pick(dice, mortal...)
			if down[n] = !down[n] && dice.IntN(4) == 0; down[n] {
				w.stop(n)
			} else {
				w.restart(n)
			}
		case roll < 4: // one link
			w.spoil(dice, end, w.links[c][n])
		case roll < 6: // one client's links, each in its own way
			for _, l := range w.links[c] {
				w.spoil(dice, end, l)
			}
		case roll < 7: // one node's
			for _, links := range w.links {
				w.spoil(dice, end, links[n])
			}
		case roll < 8: // each client is left with another majority
			for c, links := range w.links {
				w.cut(links[(n+c)%w.nodes], end)
			}
		default:
			w.logf("c%d's links are calm", c)
			for _, l := range w.links[c] {
				l.set(l.calm)
			}
		}
		time.Sleep(min(between(dice, 0, w.ttl/2), time.Until(end)))
	}

	for n := range w.nodes {
		if down[n] {
			w.restart(n)
		}
		for _, links := range w.links {
			links[n].set(links[n].calm)
		}
	}
	w.logf("the storm is over")
}

// spoil gives a link bad weather of one kind. A partition is over by end.
func (w *world) spoil(dice *rand.Rand, end time.Time, l *link) {
	bad := l.calm
	switch dice.IntN(6) {
	case 0:
		bad.requestDelay = between(dice, w.ttl/50, w.ttl/3)
		w.logf("%s delays requests by up to %v", l.name, bad.requestDelay.Round(ms))
	case 1:
		bad.replyDelay = between(dice, w.ttl/50, w.ttl/3)
		w.logf("%s delays replies by up to %v", l.name, bad.replyDelay.Round(ms))
	case 2:
		bad.drop = 0.15
		w.logf("%s is lossy", l.name)
	case 3, 4:
		bad.late, bad.lateBy = 0.3, pick(dice, w.ttl/10, w.ttl/2, w.ttl)
		w.logf("%s lets requests outlive their connection", l.name)
	default:
		w.cut(l, time.Now().Add(min(between(dice, w.ttl/4, 2*w.ttl), time.Until(end))))
		return
	}
	l.set(bad)
}

func (w *world) cut(l *link, until time.Time) {
	w.logf("%s holds new messages until %s", l.name, w.stamp(until))
	bad := l.calm
	bad.cutUntil = until
	l.set(bad)
}
