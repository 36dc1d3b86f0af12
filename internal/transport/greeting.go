package transport

import (
	"context"
	"errors"
	"regexp"
	"time"

	"github.com/redis/go-redis/v9"
)

// greeting is a go-redis hook, on one connection's copy of the client, that keeps the
// server's error reply to HELLO. A server at maxclients sends that and hangs up, and
// go-redis reports only the hang-up, which would make a live node look out of reach.
type greeting struct{ refusal error }

// ProcessHook implements [redis.Hook].
func (g *greeting) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		err := next(ctx, cmd)
		if cmd.Name() == "hello" && isReply(err) && !redis.HasErrorPrefix(err, "unknown command") {
			g.refusal = err
		}
		return hidePassword(err)
	}
}

// DialHook implements [redis.Hook].
func (*greeting) DialHook(next redis.DialHook) redis.DialHook { return next }

// ProcessPipelineHook implements [redis.Hook].
func (*greeting) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}

var errNoAuth = errors.New("it does not know AUTH, so it takes no password")

// unknownAuth matches a reply that goes on to repeat AUTH's arguments.
var unknownAuth = regexp.MustCompile(`(?i)unknown command\W+auth\b`)

// hidePassword replaces an error that would show a password. It goes by the text, as
// go-redis may have quoted a Sentinel's reply in an error of its own.
func hidePassword(err error) error {
	if err != nil && unknownAuth.MatchString(err.Error()) {
		return errNoAuth
	}
	return err
}

// discreet is a client whose copies return no error with a password in it. Any command
// may be the one that opens a connection, and then it gets the error of the login.
type discreet struct{ singleServer }

// WithTimeout implements singleServer. The hook is on the copy, so a caller's client stays as it is.
func (d discreet) WithTimeout(timeout time.Duration) *redis.Client {
	client := d.singleServer.WithTimeout(timeout)
	client.AddHook(d)
	return client
}

// DialHook implements [redis.Hook].
func (discreet) DialHook(next redis.DialHook) redis.DialHook { return next }

// ProcessHook implements [redis.Hook].
func (discreet) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error { return hidePassword(next(ctx, cmd)) }
}

// ProcessPipelineHook implements [redis.Hook].
func (discreet) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		err := hidePassword(next(ctx, cmds))
		if errors.Is(err, errNoAuth) {
			for _, cmd := range cmds {
				cmd.SetErr(err)
			}
		}
		return err
	}
}
