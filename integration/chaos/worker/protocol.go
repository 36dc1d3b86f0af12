package worker

import (
	"time"

	"github.com/goredlock/go-redlock/integration/chaos/history"
)

// A worker's input is a Config and then Orders, and its output is reports, all as gobs.

// Config is what a worker is told at its start.
type Config struct {
	Client   history.Client
	Seed     uint64
	Clock    history.Clock
	Resource string
	Reach
	// Width multiplies the names of each workload. With zero it is a guest, which only takes orders.
	Width int
	// NodeTimeout and LongestTTL are the client's options, if they are not zero.
	NodeTimeout, LongestTTL time.Duration
}

// Reach is how a worker finds its servers. One of the first three is set.
type Reach struct {
	Masters   []string // the addresses of its links
	Sentinels []string // as they are announced
	Cluster   []string // the same
	GroupName string
	// Links has the address of its link for each announced address. It dials no other.
	Links map[string]string
}

// Order has a guest take each of some names once. The zero value tells any worker to stop work.
type Order struct {
	Names       []string
	TTL, Work   time.Duration
	BeforeToken time.Duration // how long it works before it asks for one
	Shared      bool
	Once        bool // a single attempt, where otherwise it tries until it has the lock
	NoToken     bool
}

// report has one field set.
type report struct {
	Hold  *history.Hold // as it now stands
	Stall *history.Span
	Ready bool // it has met its servers
	Idle  bool // all work has stopped
}
