package node

import (
	"errors"
	"slices"
	"time"

	"github.com/goredlock/go-redlock/internal/transport"
	"github.com/goredlock/go-redlock/quorum"
	"github.com/goredlock/go-redlock/scripts"
)

// maxDetours bounds how often one request follows a Cluster's redirections.
const maxDetours = 6

// exchange sends the batch, and delivers what comes of it.
func (l *lane) exchange() {
	n := l.server.node
	for _, e := range l.batch {
		l.commands = append(l.commands, transport.Command{
			Key: e.Key, Call: e.Call, Args: e.Args, Detour: e.detour,
			Frees: e.Kind.frees(), Assurances: transport.Assurances{Dated: e.Kind == Lookup, Counted: e.Need != nil},
		})
	}
	l.results = slices.Grow(l.results, len(l.batch))[:len(l.batch)]
	l.left = time.Now()
	info, err := l.conn.Exchange(n.set.ctx, l.commands, l.results)
	took := time.Since(l.left)
	l.setProcess(info)
	closed := n.set.Closed()
	if err != nil {
		l.fail(err)
	} else {
		l.deliver(took)
	}
	if n.set.Exchanged != nil && !closed && !l.retired {
		n.set.Exchanged(n.Name(), took, err)
	}
	l.batch, l.commands, l.results = empty(l.batch), empty(l.commands), empty(l.results)
}

// fail takes the server out of use, unless this lane only got no connection and others work. A
// server that is at its limit of clients still serves the connections that it has.
func (l *lane) fail(err error) {
	s := l.server
	s.mu.Lock()
	_, unsent := errors.AsType[transport.Unsent](err)
	if !unsent || len(s.lanes)-s.abandoned == 1 || s.health != up || l.state != inFlight {
		s.failAndUnlock(down, err, l.land())
		return
	}
	defer s.mu.Unlock()
	l.retire()
	s.laneLimit, s.laneLimitEnds = len(s.lanes)-s.abandoned, s.node.set.Now().Add(limitLanesFor)
	waiting := s.queue.drain(slices.Clone(l.land()))
	slices.SortFunc(waiting, byNumber)
	for _, e := range waiting {
		e.blocks = nil
		s.queue.push(e, false)
	}
	s.wake()
}

func empty[T any](buffer []T) []T {
	clear(buffer)
	return buffer[:0]
}

// setProcess tells the server of each reading once.
func (l *lane) setProcess(p *Process) {
	if p != nil && p != l.process {
		l.process = p
		l.server.setProcess(p)
	}
}

func (l *lane) deliver(took time.Duration) {
	s := l.server
	now := s.node.set.Now()
	s.mu.Lock()
	batch := l.land()
	s.become(up, nil)
	if len(batch) > 0 {
		s.heard = now
	}
	if s.laneLimit != 0 && now.After(s.laneLimitEnds) {
		s.laneLimit = 0
	}
	if slices.ContainsFunc(l.results, func(r transport.Result) bool { return !r.Barred }) || len(l.results) == 0 {
		s.link.add(took, now)
	}
	for i, e := range batch {
		result := &l.results[i]
		if e.detours == maxDetours {
			result.Detour = nil
		}
		if result.Detour == nil {
			s.recordResult(e, result)
		}
	}
	s.mu.Unlock()
	for i, e := range batch {
		result := &l.results[i]
		if result.Detour != nil {
			e.detours, e.detour, e.blocks = e.detours+1, *result.Detour, nil
			s.node.Shard(result.Shard).send(e)
			continue
		}
		l.setProcess(result.From)
		l.answer = answerFor(result, s.node.forKey(result.From, e))
		// The server may have evicted a key meanwhile, or the authority's answer may have gone stale.
		if l.answer.Vote == quorum.Yes && e.asksForNew() {
			if err := s.node.set.Bar(e.Need, l.answer.Process, *e.Sent, now); err != nil {
				l.answer.Vote, l.answer.Err = quorum.Unknown, err
			}
		}
		if e.early && l.answer.Vote == quorum.No && l.answer.Reply.Status == scripts.Refused {
			l.answer = *tooEarly
		}
		s.notify(e, &l.answer)
	}
}

// recordResult keeps an entry's trail and the releases that are owed up to date. It needs s.mu.
func (s *Server) recordResult(e entry, result *transport.Result) {
	e.answeredBy(s.node.index, result)
	switch {
	case e.Kind == Leave && transport.Denied(result.Err): // its key is denied, and so was the place
	case result.Err != nil:
		s.owe(e)
	case e.notified: // an owed release was accepted, so the next need not back off
		s.doublings = 0
	}
}
