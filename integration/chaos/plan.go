package chaos

import (
	"sync/atomic"
	"time"

	"github.com/goredlock/go-redlock/integration/chaos/deploy"
	"github.com/goredlock/go-redlock/integration/chaos/history"
	"github.com/goredlock/go-redlock/integration/chaos/nodes"
	"github.com/goredlock/go-redlock/integration/chaos/schedule"
)

// Setup is a deployment, with the way in which its clients use it.
type Setup struct {
	Name    string
	Servers deploy.Kind
	Acks    int
	Faults  schedule.Repertoire
}

// Setups is all of them.
var Setups = []Setup{
	{"masters", deploy.Masters, 0, schedule.Masters},
	{"single", deploy.Single, 0, schedule.Single},
	{"endpoint", deploy.Endpoint, 0, schedule.Endpoint},
	{"sentinel", deploy.Sentinel, 0, schedule.Sentinel},
	{"sentinel-acks", deploy.Sentinel, 1, schedule.SentinelWithAcks},
	{"cluster", deploy.Cluster, 0, schedule.Cluster},
}

// Plan is one run.
type Plan struct {
	Backend nodes.Backend
	Setup   Setup
	Seed    uint64
	// Version is the library on trial.
	Version history.Version
	// Program waits until its client program is built, and returns the path.
	Program func() (string, error)
	// Horizon is the workers' option. With zero they have the default.
	Horizon time.Duration
	// Width multiplies the names of each workload.
	Width int
	Length
	// Made counts the holds of this run, and of any that run beside it.
	Made *atomic.Int64
}

// Length says how long a run goes on. No step begins once all of its conditions are met.
type Length struct {
	Time      time.Duration
	Holds     int
	EveryKind bool // the first round is finished
}
