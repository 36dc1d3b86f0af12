//go:build !oldest && !released

package main

import (
	"time"

	"github.com/goredlock/go-redlock/redlock"
)

func upgradeSettings(horizon time.Duration) []redlock.Option {
	return []redlock.Option{redlock.WithHorizon(horizon)}
}
