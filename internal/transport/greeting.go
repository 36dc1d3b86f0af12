package transport

import (
	"context"
	"errors"

	"github.com/redis/go-redis/v9"
)

var errNoAuth = errors.New("it does not know AUTH, so it takes no password")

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
		if cmd.Name() == "auth" && redis.HasErrorPrefix(err, "unknown command") {
			return errNoAuth // the reply repeats the password
		}
		return err
	}
}

// DialHook implements [redis.Hook].
func (*greeting) DialHook(next redis.DialHook) redis.DialHook { return next }

// ProcessPipelineHook implements [redis.Hook].
func (*greeting) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}
