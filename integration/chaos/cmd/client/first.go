//go:build first

package main

import (
	"github.com/goredlock/go-redlock/integration/chaos/worker"
	"github.com/goredlock/go-redlock/redlock"
)

// The first version has no acknowledgements and no rate limits.

func newerOptions(worker.Config) []redlock.Option { return nil }

func (client) addNewerWorkloads(map[string]worker.Acquire) {}
