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
	// NodeTimeout and Horizon are the client's options, if they are not zero.
	NodeTimeout, Horizon time.Duration
}

// Reach is how a worker finds its servers. One of the first three is set.
type Reach struct {
	Masters   []string // the addresses of its links, or its one address
	Sentinels []string // the addresses of its links
	Cluster   []string // as they are announced
	GroupName string
	// Links has the address of its link for each announced address.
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
	Unrenewed   bool
	Force       bool // it takes nothing, and releases the names by force
}

// report has one field set.
type report struct {
	Hold  *history.Hold // as it now stands
	Stall *history.Span
	Ready bool // it has met its servers
	Idle  bool // all work has stopped
}
