package redlock

import (
	"context"
	"errors"

	"github.com/goredlock/go-redlock/internal/admin"
	"github.com/goredlock/go-redlock/internal/format"
)

// Lead gets the lock's fencing token and calls fn with it. Until fn returns,
// [Client.Follow] shows the holder as the leader, with that token as its term. Most
// programs want election.Run, which is built on this call.
//
// The lock must be exclusive and have one name. Call Lead once for a hold, and unlock
// afterwards: followers never see a term again once it has ended. ctx bounds only the wait
// for the token. The error is fn's, or as for [Lock.Fence], or matches [ErrInvalid].
func (l *Lock) Lead(ctx context.Context, fn func(term int64) error) error {
	terms := l.lease.Terms()
	switch {
	case fn == nil:
		return usageError(errors.New("the function is nil"))
	case terms.Kind != format.Exclusive || len(terms.Names) != 1:
		return usageError(errors.New("a leader's lock must be exclusive and have one name"))
	case l.Context().Err() != nil:
		return l.notHeld()
	}
	term, err := l.Fence(ctx)
	if err != nil {
		return err
	}
	resign := adminOf(l.lease.Client()).Proclaim(l.Context(), l.lease.Claim(), term)
	defer resign()
	return fn(term)
}

// Follow calls fn with the label and the term of name's leader, and again at each change.
// Both are zero while nobody leads. Most programs want election.Watch, which is built on
// this call and describes its timing and limits.
//
// It returns nil when fn returns false. Otherwise it goes on, through outages too, until
// it returns ctx's error or [ErrClosed]. A bad name gives [ErrInvalid] at once.
func (c *Client) Follow(ctx context.Context, name string, fn func(label string, term int64) bool) error {
	if err := c.options.checkName(name); err != nil {
		return usageError(err)
	}
	if fn == nil {
		return usageError(errors.New("the function is nil"))
	}
	return c.waiters.Follow(ctx, c.admin, name, func(leader admin.Leader) bool { return fn(leader.Label, leader.Term) })
}
