package transport

import (
	"context"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"
)

// scanStep is how many keys the server looks at in one command.
const scanStep = 1000

var globEscaper = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `]`, `\]`)

func (e *endpoint) Scan(ctx context.Context, keyPrefix, valuePrefix string) ([]string, error) {
	if err := e.Discover(ctx); err != nil {
		return nil, err
	}
	var scans errgroup.Group
	shards := e.Shards()
	found := make([][]string, len(shards))
	for i, shard := range shards {
		scans.Go(func() error {
			client, err := e.clientOf(e.Snapshot(shard))
			if err == nil {
				found[i], err = scan(ctx, hooked(client, e.IOTimeout, new(loginHook)), keyPrefix, valuePrefix)
			}
			return err
		})
	}
	err := scans.Wait()
	return slices.Concat(found...), err
}

func scan(ctx context.Context, server *redis.Client, keyPrefix, valuePrefix string) (found []string, _ error) {
	for cursor := uint64(0); ; {
		keys, next, err := server.ScanType(ctx, cursor, globEscaper.Replace(keyPrefix)+"*", scanStep, "string").Result()
		if err != nil {
			return found, err
		}
		pipe, starts := server.Pipeline(), make([]*redis.StringCmd, len(keys))
		for i, key := range keys {
			starts[i] = pipe.GetRange(ctx, key, 0, int64(len(valuePrefix)-1))
		}
		// An error reply is about one key, such as another user's under an ACL.
		if _, err := pipe.Exec(ctx); err != nil && !isReply(err) {
			return found, err
		}
		for i, start := range starts {
			if start.Val() == valuePrefix {
				found = append(found, keys[i])
			}
		}
		if cursor = next; cursor == 0 {
			return found, nil
		}
	}
}
