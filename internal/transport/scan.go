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

// Match describes keys, in plain text and not as a pattern.
type Match struct {
	Prefix, Suffix string
	// ValuePrefix, if set, starts the value of each, which must be a string.
	ValuePrefix string
}

func (e *endpoint) Scan(ctx context.Context, match Match) ([]string, error) {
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
				found[i], err = scan(ctx, hooked(client, e.IOTimeout, new(loginHook)), match)
			}
			return err
		})
	}
	err := scans.Wait()
	return slices.Concat(found...), err
}

func scan(ctx context.Context, server *redis.Client, match Match) (found []string, _ error) {
	pattern := globEscaper.Replace(match.Prefix) + "*" + globEscaper.Replace(match.Suffix)
	var keyType string // any
	if match.ValuePrefix != "" {
		keyType = "string"
	}
	for cursor := uint64(0); ; {
		keys, next, err := server.ScanType(ctx, cursor, pattern, scanStep, keyType).Result()
		if err == nil && match.ValuePrefix != "" {
			keys, err = withValuePrefix(ctx, server, keys, match.ValuePrefix)
		}
		found = append(found, keys...)
		if cursor = next; cursor == 0 || err != nil {
			return found, err
		}
	}
}

func withValuePrefix(ctx context.Context, server *redis.Client, keys []string, prefix string) (found []string, _ error) {
	pipe, starts := server.Pipeline(), make([]*redis.StringCmd, len(keys))
	for i, key := range keys {
		starts[i] = pipe.GetRange(ctx, key, 0, int64(len(prefix)-1))
	}
	// An error reply is about one key, such as another user's under an ACL.
	if _, err := pipe.Exec(ctx); err != nil && !isReply(err) {
		return nil, err
	}
	for i, start := range starts {
		if start.Val() == prefix {
			found = append(found, keys[i])
		}
	}
	return found, nil
}
