package pace

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The arithmetic of a limit's time, in microseconds of the nodes' clocks.

// endless is where the free time after a node's mark ends.
const endless = math.MaxInt64

// piece is the time from one moment up to another.
type piece struct{ from, to int64 }

// pieces are in order, and do not overlap.
type pieces []piece

// parsePieces reads what String or stretch.lua wrote.
func parsePieces(text string) (all pieces) {
	for one := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '+' }) {
		start, end, _ := strings.Cut(one, "-")
		from, _ := strconv.ParseInt(start, 10, 64)
		to, _ := strconv.ParseInt(end, 10, 64)
		all = append(all, piece{from, to})
	}
	return all
}

func (all pieces) String() string {
	texts := make([]string, len(all))
	for i, p := range all {
		texts[i] = fmt.Sprintf("%d-%d", p.from, p.to)
	}
	return strings.Join(texts, "+")
}

func (all pieces) end() int64 { return all[len(all)-1].to }

func (all pieces) length() (sum int64) {
	for _, p := range all {
		sum += p.to - p.from
	}
	return sum
}

func (all pieces) within(from, to int64) (parts pieces) {
	for _, p := range all {
		if part := (piece{max(p.from, from), min(p.to, to)}); part.from < part.to {
			parts = append(parts, part)
		}
	}
	return parts
}

// first returns the earliest pieces that add up to a length, or all if they are shorter.
func (all pieces) first(length int64) pieces {
	for _, p := range all {
		if length <= p.to-p.from {
			return all.within(0, p.from+length)
		}
		length -= p.to - p.from
	}
	return all
}

// coveredBy returns the time that lies in at least n of some pieces, which may be in any order.
func coveredBy(n int, some []piece) (covered pieces) {
	changes := make(map[int64]int, 2*len(some))
	for _, p := range some {
		changes[p.from]++
		changes[p.to]--
	}
	depth := 0
	for _, at := range slices.Sorted(maps.Keys(changes)) {
		was := depth
		if depth += changes[at]; was < n && depth >= n {
			covered = append(covered, piece{from: at})
		} else if was >= n && depth < n {
			covered[len(covered)-1].to = at
		}
	}
	return covered
}

// length returns that of some slots, rounded up.
func (r rate) length(slots int64) int64 {
	return (r.times(slots) + time.Microsecond - 1).Microseconds()
}

// choose returns the earliest free time that meets a demand, and when the first of its slots is due,
// as if they were in one piece. It returns no pieces if that is too far ahead. free must be endless.
func (r rate) choose(free pieces, now int64, d demand) (chosen pieces, start int64) {
	for free = free.within(now-d.backlog.Microseconds(), endless); ; free = free[1:] {
		chosen = free.first(r.length(d.least))
		start = chosen.end() - r.length(d.least)
		due := start + r.length(d.least-1)
		switch {
		case len(chosen) > 1 && chosen[0].from+r.span().Microseconds() < max(due, now): // it would lapse before the rest is due
			continue
		case due > now+d.ahead.Microseconds():
			return nil, start
		}
		// Further slots only lengthen the last piece, as stretch.lua's pick does.
		latest := min(now+d.ahead.Microseconds(), max(due, now)+d.share.Microseconds())
		room := min(latest+r.length(1), free[len(chosen)-1].to) - start
		return free.first(r.length(max(d.least, min(d.most, r.slotsIn(micros(room)))))), start
	}
}

// spentUntil returns where the mark would be if all of the free time came after it.
func (r rate) spentUntil(free pieces, now int64) int64 {
	edge := now - r.span().Microseconds()
	mark := max(free[len(free)-1].from, edge)
	return mark - free.within(edge, mark).length()
}

func micros(n int64) time.Duration { return time.Duration(n) * time.Microsecond }
