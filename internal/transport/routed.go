package transport

import (
	"context"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/goredlock/go-redlock/scripts"
)

// routed is the wire through a client that keeps its connections to itself, such as an
// AutoPipeliner or a user's own type. It follows each command with a question about the
// server, which is routed by the same key and so shares its connection.
type routed struct{ *endpoint }

func (routed) identify(context.Context) (*Info, error) { return nil, nil } //nolint:nilnil // see wire

func (r routed) send(ctx context.Context, messages []message, _ bool) (*Info, error) {
	ctx, cancel := context.WithTimeout(ctx, r.IOTimeout)
	defer cancel()
	if len(messages) == 0 {
		question := newScriptCmd(ctx, scripts.Identify{}, true)
		if err := r.client.Process(ctx, question); err != nil {
			return nil, err
		}
		return r.readIdentity(question)
	}

	cmds := make([]redis.Cmder, 0, 2*len(messages))
	for _, m := range messages {
		cmds = append(cmds, m.cmd, newScriptCmd(ctx, scripts.Identify{Key: m.key}, true))
	}
	if _, err := runPipeline(ctx, r.client.Pipeline(), cmds); err != nil {
		return nil, err
	}
	var last *Info
	for i := range messages {
		info, err := r.readIdentity(cmds[2*i+1].(once))
		if err != nil {
			messages[i].cmd.SetErr(err) // a vote counts only from a known process
			continue
		}
		messages[i].from, last = info, info
	}
	return last, nil
}

// rest and hangUp have nothing to do, as the client keeps the connections.
func (routed) rest()   {}
func (routed) hangUp() {}

func (r routed) readIdentity(question once) (*Info, error) {
	raw, err := question.Result()
	if err != nil {
		return nil, err
	}
	reply, err := scripts.Parse(raw)
	if err != nil {
		return nil, err
	}
	info := parseInfo(reply.Text, reply.Number, time.Now())
	info.Stray = info.Cluster
	if info.Promotion != "" {
		info.PromotedBy = r.dates.keep(info.Promotion, info.Seen)
	}
	return info, nil
}
