package transport

import (
	"context"
	"strings"
	"sync"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"
)

// scanStep is how many keys the server looks at in one command.
const scanStep = 1000

var globEscaper = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `]`, `\]`)

func (e *endpoint) Scan(ctx context.Context, keyPrefix, valuePrefix string) ([]string, error) {
	var mu sync.Mutex
	var found []string
	scan := func(ctx context.Context, server redis.Cmdable) error {
		for cursor := uint64(0); ; {
			keys, next, err := server.ScanType(ctx, cursor, globEscaper.Replace(keyPrefix)+"*", scanStep, "string").Result()
			if err == nil {
				keys, err = withValuePrefix(ctx, server, keys, valuePrefix)
			}
			mu.Lock()
			found = append(found, keys...)
			mu.Unlock()
			if cursor = next; err != nil || cursor == 0 {
				return err
			}
		}
	}
	if err := e.Discover(ctx); err != nil {
		return nil, err
	}
	var scans errgroup.Group
	for _, shard := range e.Shards() {
		scans.Go(func() error {
			client, err := e.shards.client(e.shards.look(shard))
			if err != nil {
				return err
			}
			return scan(ctx, client.WithTimeout(e.IOTimeout))
		})
	}
	err := scans.Wait()
	return found, err
}

func withValuePrefix(ctx context.Context, server redis.Cmdable, keys []string, prefix string) ([]string, error) {
	pipe, starts := server.Pipeline(), make([]*redis.StringCmd, len(keys))
	for i, key := range keys {
		starts[i] = pipe.GetRange(ctx, key, 0, int64(len(prefix)-1))
	}
	// An error reply is about one key, such as another user's under an ACL.
	if _, err := pipe.Exec(ctx); err != nil && !isReply(err) {
		return nil, err
	}
	var matching []string
	for i, start := range starts {
		if start.Val() == prefix {
			matching = append(matching, keys[i])
		}
	}
	return matching, nil
}
