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

// form is how a batch is put into commands. All but the first have a script call for
// each entry, which is safe to repeat. They send each script's source only once, as
// more could make a batch too large for a slow link's node time-out.
type form uint8

const (
	brief           form = iota // plain commands, merged calls, and no source
	sourceFirst                 // the source goes with a script's first call
	sourceIfMissing             // with the first that missed it, as the very first was denied
)

// exchange sends a batch and fills in one answer for each entry. An empty batch
// only tests the node.
//
// If the connection breaks, a script is missing or a merged call fails, the whole
// batch is sent again, in order and in the next form.
func (l *link) exchange(ctx context.Context, batch []entry, answers []Answer) error {
	if len(batch) == 0 {
		l.close() // a new connection brings a new INFO
	}
	met := l.met
	repeat, err := l.try(ctx, batch, answers, brief)
	if !repeat {
		return err
	}
	mayHaveRun := make([]bool, len(batch))
	for form := sourceFirst; repeat && form <= sourceIfMissing; form++ {
		earlier, broken := slices.Clone(answers), err != nil
		if repeat, err = l.try(ctx, batch, answers, form); err != nil {
			return err
		}
		for i, e := range batch {
			answer := &answers[i]
			answer.unapplied = answer.unapplied && !broken && earlier[i].unapplied
			// A release that finds nothing may have done its work in an earlier try, unless
			// the connection broke for a restart.
			if broken {
				mayHaveRun[i] = len(met) == 0 || answer.Server == nil || slices.Contains(met, answer.Server.ID)
			} else if earlier[i].Vote == quorum.Yes {
				mayHaveRun[i] = true
			}
			if e.Kind == Release && answer.Vote == quorum.No && mayHaveRun[i] {
				answer.Vote = quorum.Yes
			}
		}
	}
	return nil
}

// try sends a batch, and reports whether sending it again could do better.
func (l *link) try(ctx context.Context, batch []entry, answers []Answer, form form) (repeat bool, err error) {
	commands := l.encode(ctx, batch, answers, form)
	defer clear(commands)
	if err := l.send(ctx, commands); err != nil {
		return isBrokenConnection(err), err
	}
	for _, c := range commands {
		raw, err := c.cmd.Result()
		// One denied key fails all that was merged with it.
		repeat = repeat || (err != nil && (len(c.merged) > 1 || isNoScript(err)))
		unapplied := err != nil && (c.plain || redis.HasErrorPrefix(err, "NOPERM"))
		if c.merged == nil {
			answers[c.entry] = decode(raw, err, c.server)
			answers[c.entry].unapplied = unapplied
			continue
		}
		list, isList := raw.([]any)
		if isList && len(list) != len(c.merged) {
			isList, err = false, fmt.Errorf("unexpected reply %v", raw)
		}
		answer := decode(raw, err, c.server) // for all, unless there is one for each
		answer.unapplied = unapplied
		for n, i := range c.merged {
			if isList {
				answer = decode(list[n], nil, c.server)
			}
			answers[i] = answer
		}
	}
	return repeat, nil
}

// encode makes a batch's commands. After the first form, answers are those of the last try.
func (l *link) encode(ctx context.Context, batch []entry, answers []Answer, form form) []command {
	commands, rest := l.commands[:0], l.rest[:0]
	if form == brief && l.lender != nil && len(batch) > 1 && slices.ContainsFunc(batch, mergeable) {
		commands, rest = l.merger.merge(ctx, batch, commands, rest)
	} else {
		for i := range batch {
			rest = append(rest, i)
		}
	}
	var loaded []string
	for n, i := range rest {
		e := batch[i]
		c := command{key: e.Key, entry: i}
		// A cluster gets the script, to refuse now a name whose side keys it would refuse later.
		if e.Plain != nil && form == brief && l.lender != nil {
			c.cmd, c.plain = once{redis.NewCmd(ctx, e.Plain...)}, true
		} else {
			// Any call of a cluster may be its shard's first.
			c.cmd = newScriptCmd(ctx, e.Call, form != brief && l.lender == nil)
		}
		if l.lender != nil && (form == sourceFirst || (form == sourceIfMissing && isNoScript(answers[i].Err))) {
			if hash := fmt.Sprint(c.cmd.Args()[1]); !slices.Contains(loaded, hash) {
				c.cmd, loaded = newScriptCmd(ctx, e.Call, true), append(loaded, hash)
			}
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

func isNoScript(err error) bool { return redis.HasErrorPrefix(err, "NOSCRIPT") }

// isBrokenConnection reports whether a new connection might succeed at once, as
// it does after a restart.
func isBrokenConnection(err error) bool {
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
		return false
	}
	return !errors.Is(err, os.ErrDeadlineExceeded) && !errors.Is(err, context.DeadlineExceeded) &&
		!errors.Is(err, context.Canceled)
}
