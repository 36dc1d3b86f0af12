//go:build unix

package main

import (
	"context"
	"errors"

	"github.com/redis/go-redis/v9"
)

var errStale = errors.New("refused: the store has seen a later token")

// Each script checks the token and acts in one atomic step. A token has 16 digits,
// which Lua can compare but not print, so it is stored as the text that was sent.
var (
	stampAndRead = redis.NewScript(`
		if tonumber(ARGV[1]) < tonumber(redis.call('HGET', KEYS[1], 'token') or 0) then
		  return false
		end
		redis.call('HSET', KEYS[1], 'token', ARGV[1])
		return redis.call('HGET', KEYS[1], 'balance') or '0'`)

	writeIfStamped = redis.NewScript(`
		if redis.call('HGET', KEYS[1], 'token') ~= ARGV[1] then
		  return false
		end
		return redis.call('HSET', KEYS[1], 'balance', ARGV[2])`)
)

// store keeps balances on a server that is not one of the lock's nodes, each with
// the greatest token that it has seen.
type store struct{ *redis.Client }

// read stamps the account and returns its balance. From then on, no earlier holder
// can change it.
func (s store) read(ctx context.Context, account string, token int64) (int, error) {
	balance, err := stampAndRead.Run(ctx, s, []string{account}, token).Int()
	return balance, refusal(err)
}

// write sets the balance, unless a later holder has stamped the account.
func (s store) write(ctx context.Context, account string, token int64, balance int) error {
	return refusal(writeIfStamped.Run(ctx, s, []string{account}, token, balance).Err())
}

func refusal(err error) error {
	if errors.Is(err, redis.Nil) {
		return errStale
	}
	return err
}
