package core

import (
	"context"

	"github.com/goredlock/go-redlock/internal/lease"
)

// Hold is a lock, as a recipe that runs under it sees it.
type Hold struct {
	*lease.Lease
	// Nested is set if the lock re-entered another, whose lease it shares.
	Nested bool
}

// HoldKey is the key under which a lock's context has its Hold.
type HoldKey struct{}

// HoldOf returns the innermost lock that ctx runs under. There must be one.
func HoldOf(ctx context.Context) Hold { return ctx.Value(HoldKey{}).(Hold) }
