//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/goredlock/go-redlock/redlock"
)

const ttl = time.Second

// bank is what each of the two processes runs.
type bank struct {
	who   string
	locks *redlock.Client
	store store
}

// openBank takes the store's address, and then those of the lock's nodes.
func openBank(who string, addrs []string) (*bank, error) {
	// Best effort suits only throwaway servers. It spares the wait for their first lock.
	locks, err := redlock.Open(addrs[1:], redlock.WithDefaults(redlock.WithTTL(ttl), redlock.WithBestEffort()))
	if err != nil {
		return nil, err
	}
	return &bank{who: who, locks: locks, store: store{redis.NewClient(&redis.Options{Addr: addrs[0]})}}, nil
}

func (b *bank) close() error { return errors.Join(b.locks.Close(), b.store.Close()) }

// deposit adds to a balance under the account's lock. It calls meanwhile between
// its read and its write.
func (b *bank) deposit(ctx context.Context, account string, amount int, meanwhile func() error) error {
	return b.locks.Do(ctx, account, func(ctx context.Context) error {
		lock, _ := redlock.FromContext(ctx, account)
		token, err := lock.Fence(ctx)
		if err != nil {
			return err
		}
		balance, err := b.store.read(ctx, account, token)
		if err != nil {
			return err
		}
		fmt.Printf("  %s stamps token %d and reads %d\n", b.who, token, balance)
		if err := meanwhile(); err != nil {
			return err
		}
		// Real code passes ctx. This stands for a pause just after the last look at it.
		if err := b.store.write(context.WithoutCancel(ctx), account, token, balance+amount); err != nil {
			return fmt.Errorf("write of %d %w", balance+amount, err)
		}
		fmt.Printf("  %s writes %d\n", b.who, balance+amount)
		return nil
	})
}
