package node

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/goredlock/go-redlock/quorum"
	"github.com/goredlock/go-redlock/scripts"
)

var errReplica = errors.New("is a replica, which has no vote")

// command is one Redis command, and the entries of a batch that it serves.
type command struct {
	cmd    once
	key    string
	entry  int
	plain  bool
	merged []int // in place of entry, for a call that is mergeable
	server *Server
}

// exchange sends a batch and fills in one answer for each entry. An empty batch
// only tests the node.
//
// If the connection breaks, a script is missing or a merged call fails, the whole
// batch is sent once more, in order and in a form that is safe to repeat.
func (l *link) exchange(ctx context.Context, batch []entry, answers []Answer) error {
	if len(batch) == 0 {
		l.close() // a new connection brings a new INFO
	}
	before := l.server
	repeat, err := l.try(ctx, batch, answers, false)
	if !repeat {
		return err
	}
	first := append([]Answer(nil), answers...)
	if _, err := l.try(ctx, batch, answers, true); err != nil {
		return err
	}
	for i, e := range batch {
		answers[i].unapplied = answers[i].unapplied && err == nil && first[i].unapplied
		// A release that finds nothing may have done its work the first time, unless
		// the connection broke for a restart.
		mayHaveRun := first[i].Vote == quorum.Yes
		if err != nil {
			mayHaveRun = before == nil || answers[i].Server == nil || answers[i].Server.ID == before.ID
		}
		if e.Kind == Release && answers[i].Vote == quorum.No && mayHaveRun {
			answers[i].Vote = quorum.Yes
		}
	}
	return nil
}

// try sends a batch, and reports whether sending it again could do better.
func (l *link) try(ctx context.Context, batch []entry, answers []Answer, again bool) (repeat bool, err error) {
	commands := l.encode(ctx, batch, again)
	defer clear(commands)
	if err := l.send(ctx, commands); err != nil {
		return isBrokenConnection(err), err
	}
	for _, c := range commands {
		raw, err := c.cmd.Result()
		// One denied key fails all that was merged with it.
		repeat = repeat || (err != nil && (len(c.merged) > 1 || redis.HasErrorPrefix(err, "NOSCRIPT")))
		if c.merged == nil {
			answers[c.entry] = decode(raw, err, c.server)
			answers[c.entry].unapplied = err != nil && (c.plain || redis.HasErrorPrefix(err, "NOPERM"))
			continue
		}
		list, isList := raw.([]any)
		if isList && len(list) != len(c.merged) {
			isList, err = false, fmt.Errorf("unexpected reply %v", raw)
		}
		answer := decode(raw, err, c.server) // for all, unless there is one for each
		for n, i := range c.merged {
			if isList {
				answer = decode(list[n], nil, c.server)
			}
			answers[i] = answer
		}
	}
	return repeat, nil
}

// encode makes a batch's commands.
func (l *link) encode(ctx context.Context, batch []entry, again bool) []command {
	commands, rest := l.commands[:0], l.rest[:0]
	if !again && l.lender != nil && len(batch) > 1 && slices.ContainsFunc(batch, mergeable) {
		commands, rest = l.merger.merge(ctx, batch, commands, rest)
	} else {
		for i := range batch {
			rest = append(rest, i)
		}
	}
	for n, i := range rest {
		e := batch[i]
		c := command{key: e.Key, entry: i}
		// A cluster gets the script, to refuse now a name whose side keys it would refuse later.
		if e.Plain != nil && !again && l.lender != nil {
			c.cmd, c.plain = once{redis.NewCmd(ctx, e.Plain...)}, true
		} else {
			c.cmd = newScriptCmd(ctx, e.Call, again)
		}
		if mergeable(e) {
			c.merged = rest[n : n+1]
		}
		commands = append(commands, c)
	}
	l.commands, l.rest = commands, rest
	return commands
}

func decode(raw any, err error, server *Server) Answer {
	answer := Answer{Vote: quorum.No, Server: server}
	switch {
	case server != nil && server.Replica:
		err = errReplica
	case errors.Is(err, redis.Nil): // SET NX on a key that exists
		err = nil
	case err != nil:
	case raw == "OK":
		answer.Reply.Status = scripts.Granted
	default:
		answer.Reply, err = scripts.Parse(raw)
	}
	if err != nil {
		answer = unknown(err)
		answer.Server = server
	} else if answer.Reply.Status == scripts.Granted {
		answer.Vote = quorum.Yes
	}
	return answer
}

// isBrokenConnection reports whether a new connection might succeed at once, as
// it does after a restart.
func isBrokenConnection(err error) bool {
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
		return false
	}
	return !errors.Is(err, os.ErrDeadlineExceeded) && !errors.Is(err, context.DeadlineExceeded) &&
		!errors.Is(err, context.Canceled)
}
