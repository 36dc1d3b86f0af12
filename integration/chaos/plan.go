package chaos

import (
	"maps"
	"time"

	"github.com/goredlock/go-redlock/integration/chaos/check"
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
	// Gaps is those that its faults enter on purpose.
	Gaps []check.Gap
}

// Setups is all of them.
var Setups = []Setup{
	{"masters", deploy.Masters, 0, schedule.Masters, []check.Gap{check.EarlyExpiry, check.NewClient, check.LongTTL, check.NoGrace}},
	{"sentinel", deploy.Sentinel, 0, schedule.Sentinel, []check.Gap{check.EarlyExpiry, check.OldPrimary, check.NoGrace}},
	{"sentinel-acks", deploy.Sentinel, 1, schedule.SentinelWithAcks, []check.Gap{check.EarlyExpiry}},
	{"cluster", deploy.Cluster, 0, schedule.Cluster, []check.Gap{check.EarlyExpiry, check.MovedSlot}},
}

// Plan is one run.
type Plan struct {
	Backend nodes.Backend
	Setup   Setup
	Seed    uint64
	// Version is the one on trial. Programs has its client program, and the first version's if that is to take part.
	Version  history.Version
	Programs map[history.Version]string
	// Width multiplies the names of each workload.
	Width int
	Length
}

// Length says how long a run goes on. No step begins once all of its conditions are met.
type Length struct {
	Time      time.Duration
	Holds     int
	EveryKind bool // the first round is finished
}

// programs leaves the first version out where acknowledgements are used, as every client must use them.
func (p Plan) programs() map[history.Version]string {
	programs := maps.Clone(p.Programs)
	if p.Setup.Acks > 0 {
		delete(programs, history.First)
	}
	return programs
}
