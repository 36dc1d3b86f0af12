package transport

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/redis/go-redis/v9"
)

var errNoAuth = errors.New("it does not know AUTH, so it takes no password")

// ErrLogin is matched by the error of a server that has refused the client's password, and has never
// accepted it. One that stops accepting it may be in the middle of a rotation.
var ErrLogin = errors.New("check the user and the password")

// explainFirstFailure adds the likely causes to the error of a server that has yet to answer.
func explainFirstFailure(err error) error {
	switch {
	case redis.IsAuthError(err), errors.Is(err, errNoAuth), isReply(err) && strings.Contains(err.Error(), "password"):
		return fmt.Errorf("%w: %w", ErrLogin, err)
	case errors.Is(err, io.EOF), errors.Is(err, syscall.ECONNRESET):
		return fmt.Errorf("%w: it hung up before any answer. It may need TLS (rediss://), be a proxy with no server behind it, "+
			"or be one that lacks commands, as twemproxy does", err)
	default:
		return err
	}
}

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

// loginHook keeps passwords out of a client's errors. Any command may be the one that opens a
// connection, and then it gets the error of the login.
type loginHook struct {
	// refusal is the server's error reply to HELLO. A server at maxclients sends that and hangs
	// up, and go-redis reports only the hang-up, which would make a live node look out of reach.
	refusal error
}

// hooked returns a copy of a client for one goroutine. The hook is on the copy, so a caller's
// client stays as it is.
func hooked(client singleServer, timeout time.Duration, hook *loginHook) *redis.Client {
	own := client.WithTimeout(timeout)
	own.AddHook(hook)
	return own
}

// DialHook implements [redis.Hook].
func (*loginHook) DialHook(next redis.DialHook) redis.DialHook { return next }

// ProcessHook implements [redis.Hook].
func (h *loginHook) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		err := next(ctx, cmd)
		if cmd.Name() == "hello" && isReply(err) && !redis.HasErrorPrefix(err, "unknown command") {
			h.refusal = err
		}
		return hidePassword(err)
	}
}

// ProcessPipelineHook implements [redis.Hook].
func (*loginHook) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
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
