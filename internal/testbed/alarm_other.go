//go:build !linux

package testbed

import (
	"context"
	"time"
)

// An alarm sleeps as precisely as Go's timers do.
type alarm struct{}

func (*alarm) sleepUntil(ctx context.Context, due time.Time) { _ = Sleep(ctx, time.Until(due)) }

func (*alarm) close() {}
