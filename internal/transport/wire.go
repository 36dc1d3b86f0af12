package transport

import (
	"context"

	"github.com/redis/go-redis/v9"
)

// message is one Redis command, and the commands of a batch that it serves.
type message struct {
	cmd    redis.Cmder // a once or a setOnce
	serves []int       // indexes in the batch
	asking bool
	// takesList is set for a script that takes any number of locks.
	takesList bool
}

// once is a command that go-redis must not send again by itself: after a lost
// reply, a second SET NX would read our own key as a rival's.
type once struct{ *redis.Cmd }

// NoRetry implements [redis.Cmder].
func (once) NoRetry() bool { return true }

// text returns the reply, or nothing if it is an error or the command was not made.
func (o once) text() string {
	if o.Cmd == nil {
		return ""
	}
	text, _ := o.Text()
	return text
}

// setOnce is once for a SET NX, whose reply go-redis reads with less work if it knows the type.
type setOnce struct{ *redis.StatusCmd }

// NoRetry implements [redis.Cmder].
func (setOnce) NoRetry() bool { return true }

func newScriptCmd(ctx context.Context, args []any) once { return once{redis.NewCmd(ctx, args...)} }

// runPipeline returns the first error reply, or an error if the network failed.
func runPipeline(ctx context.Context, pipe redis.Pipeliner, cmds []redis.Cmder) (reply, err error) {
	if err := pipe.BatchProcess(ctx, cmds...); err != nil {
		return nil, err
	}
	if _, reply = pipe.Exec(ctx); reply == nil || !isReply(reply) {
		return nil, reply
	}
	// Exec tells only the first error, and one shard's reply can hide another's silence.
	for _, cmd := range cmds {
		if err := cmd.Err(); err != nil && !isReply(err) {
			return nil, err
		}
	}
	return reply, nil
}
