package nodes

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/goredlock/go-redlock/integration/chaos/history"
)

const ageKeys = `
for _, key in ipairs(redis.call('KEYS', '*')) do
  local life = redis.call('PTTL', key)
  if life >= 0 then
    redis.call('PEXPIRE', key, life - ARGV[1])
  end
end
return 0`

// AgeKeys takes d from the life of every key, as a jump of the clock would. It does
// nothing on a replica, and fails on a primary that takes its Cluster to be down.
func (s *Server) AgeKeys(ctx context.Context, d time.Duration) error {
	err := s.evalOnAllKeys(ctx, ageKeys, "allow-cross-slot-keys", d.Milliseconds()).Err()
	if err != nil && strings.Contains(err.Error(), "READONLY") {
		return nil
	}
	return err
}

const readOnlyFlags = "allow-cross-slot-keys,no-writes"

const listLives = `
local found = {}
for _, key in ipairs(redis.call('KEYS', '*')) do
  table.insert(found, key)
  table.insert(found, redis.call('PTTL', key))
end
return found`

// Keys returns the name and life of every key. The life of one that never expires
// is negative.
func (s *Server) Keys(ctx context.Context) (keys []history.Key, err error) {
	const gone, endless = -2, -1
	found, err := s.evalOnAllKeys(ctx, listLives, readOnlyFlags).Slice()
	for i := 0; i < len(found); i += 2 {
		name, life := found[i].(string), time.Duration(found[i+1].(int64))
		if life == gone {
			continue
		}
		if life != endless {
			life *= time.Millisecond
		}
		keys = append(keys, history.Key{Name: name, Life: life})
	}
	return keys, err
}

const listValues = `
local found = {}
for _, key in ipairs(redis.call('KEYS', '*')) do
  local value = redis.call('TYPE', key).ok == 'string' and redis.call('GET', key)
  if value then
    table.insert(found, key)
    table.insert(found, value)
  end
end
return found`

// Values returns every string key and its value, as they were at one moment.
func (s *Server) Values(ctx context.Context) (map[string]string, error) {
	found, err := s.evalOnAllKeys(ctx, listValues, readOnlyFlags).StringSlice()
	if err != nil {
		return nil, err
	}
	values := make(map[string]string, len(found)/2)
	for i := 0; i < len(found); i += 2 {
		values[found[i]] = found[i+1]
	}
	return values, nil
}

// evalOnAllKeys runs a script that may touch any key that the server has. The flags
// are for a member of a Cluster, which has several reasons to refuse that.
func (s *Server) evalOnAllKeys(ctx context.Context, script, flags string, args ...any) *redis.Cmd {
	if p, ok := s.Node.(*peer); !ok || p.role != ClusterMember {
		return s.admin.Eval(ctx, script, nil, args...)
	}
	// In a transaction, no other client sees the changed setting.
	tx := s.admin.TxPipeline()
	tx.ReadOnly(ctx)     // it may be a replica
	tx.Do(ctx, "asking") // it may be importing a slot
	tx.ConfigSet(ctx, "cluster-allow-reads-when-down", "yes")
	result := tx.Eval(ctx, "#!lua flags="+flags+script, nil, args...)
	tx.ConfigSet(ctx, "cluster-allow-reads-when-down", "no")
	if _, err := tx.Exec(ctx); err != nil && result.Err() == nil {
		result.SetErr(err)
	}
	return result
}

// Evict leaves the server no memory until it has evicted all that its policy lets it,
// and then gives it back. It fails if nothing was evicted.
func (s *Server) Evict(ctx context.Context) error {
	limit, err := s.admin.ConfigGet(ctx, "maxmemory").Result()
	if err != nil {
		return err
	}
	evicted := func() string { return s.admin.InfoMap(ctx, "stats").Item("Stats", "evicted_keys") }
	before := evicted()
	if err := s.admin.ConfigSet(ctx, "maxmemory", "1").Err(); err != nil {
		return err
	}
	// It evicts a little before each command, so the count stops only when nothing is left.
	last := before
	for now := evicted(); now != last; now = evicted() {
		last = now
	}
	if last == before {
		err = errors.New("the server evicted nothing")
	}
	return errors.Join(err, s.admin.ConfigSet(ctx, "maxmemory", limit["maxmemory"]).Err())
}
