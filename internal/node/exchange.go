package node

import (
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
			Frees: e.Kind.frees(), NeedsAcks: e.Gate != nil || e.Kind.renews(),
		})
	}
	l.results = slices.Grow(l.results, len(l.batch))[:len(l.batch)]
	l.left = time.Now()
	info, err := l.conn.Exchange(n.set.ctx, l.commands, l.results)
	took := time.Since(l.left)
	l.processOf(info)
	closed := n.set.Closed()
	if err != nil {
		l.fail(err)
	} else {
		l.deliver(took)
	}
	if n.set.Exchanged != nil && !closed {
		n.set.Exchanged(n.Name(), took, err)
	}
	l.batch, l.commands, l.results = empty(l.batch), empty(l.commands), empty(l.results)
}

func empty[T any](buffer []T) []T {
	clear(buffer)
	return buffer[:0]
}

// gate is the lane's [transport.Gate].
func (l *lane) gate(to *transport.Info) {
	if to != nil && (l.process == nil || l.process.Info != to) { // it has just answered, so its time starts again
		l.left = time.Now()
		l.server.mu.Lock()
		if l.state == inFlight {
			l.startDeadline()
		}
		l.server.mu.Unlock()
	}
	process := l.processOf(to)
	if to == nil { // the last that answered is the best guess
		if process = l.server.Process(); process == nil || process.Stray {
			return
		}
	}
	for i, e := range l.batch {
		if e.Gate != nil {
			l.commands[i].Barred = e.Gate.Bar(process)
		}
	}
}

func (l *lane) processOf(info *transport.Info) *Process {
	if info == nil {
		return nil
	}
	if l.process == nil || l.process.Info != info {
		l.process = l.server.meet(info)
	}
	return l.process
}

func (l *lane) fail(err error) {
	l.server.mu.Lock()
	l.server.failAndUnlock(down, err, l.land())
}

func (l *lane) deliver(took time.Duration) {
	s := l.server
	s.mu.Lock()
	batch := l.land()
	s.become(up, nil)
	if slices.ContainsFunc(l.results, func(r transport.Result) bool { return !r.Barred }) || len(l.results) == 0 {
		s.observe(took)
	}
	for i, e := range batch {
		result := &l.results[i]
		if e.detours == maxDetours {
			result.Detour = nil
		}
		if result.Detour == nil {
			s.account(e, result)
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
		l.answer = answerFor(result, l.processOf(result.From))
		if e.early && l.answer.Vote == quorum.No && l.answer.Reply.Status == scripts.Refused {
			l.answer = *tooEarly
		}
		s.tell(e, &l.answer)
	}
}

// account keeps an entry's trail and the server's debts up to date. It needs s.mu.
func (s *Server) account(e entry, result *transport.Result) {
	e.answeredBy(s.node.index, result)
	switch {
	case e.Kind == Leave && transport.Denied(result.Err): // its key is denied, and so was the place
	case result.Err != nil:
		s.owe(e)
	case e.told: // a debt was accepted, so the next need not back off
		s.doublings = 0
	}
}
