//go:build !linux

package delay

import "time"

// An alarm sleeps as precisely as Go's timers do.
type alarm struct{}

func newAlarm() (*alarm, error) { return &alarm{}, nil }

func (*alarm) sleepUntil(due time.Time) { time.Sleep(time.Until(due)) }

func (*alarm) close() {}
