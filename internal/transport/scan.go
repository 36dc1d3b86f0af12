package transport

import (
	"context"
	"strings"
	"sync"

	"github.com/redis/go-redis/v9"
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
	var err error
	switch client := e.client.(type) {
	case singleServer:
		err = scan(ctx, client.WithTimeout(e.ioTimeout))
	case cluster:
		err = client.ForEachMaster(ctx, func(ctx context.Context, master *redis.Client) error { return scan(ctx, master) })
	default:
		err = scan(ctx, client)
	}
	return found, err
}

type cluster interface {
	ForEachMaster(context.Context, func(context.Context, *redis.Client) error) error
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
