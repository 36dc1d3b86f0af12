package admin

import (
	"fmt"
	"slices"
	"time"

	"github.com/goredlock/go-redlock/quorum"
)

// Settings are those of a client that decide which failures can admit a second holder.
type Settings struct {
	Acks int
	// Strict and Durable are RestartStrict and RestartOff.
	Strict, Durable bool
}

// Advise says what a set can survive, what stays open, and what could not be checked.
func Advise(checkups []Checkup, settings Settings) []string {
	var (
		voters   int
		replicas []int // of each primary
		notes    []string
	)
	for _, c := range checkups {
		if c.Votes {
			voters++
		}
		for _, s := range c.Shards {
			if c.Duplicate || s.Err != nil || s.Process.Sentinel || s.Process.Replica {
				continue
			}
			subject := c.Name
			if c.Cluster && s.Primary != "" {
				subject = "shard " + s.Primary
			}
			replicas = append(replicas, s.Process.Replicas)
			for _, note := range s.notes(settings, len(checkups)) {
				notes = append(notes, subject+" "+note)
			}
		}
	}
	if replicas == nil {
		return nil
	}
	fewest, most := slices.Min(replicas), slices.Max(replicas)
	advice := []string{survival(len(checkups), voters, fewest), failoverGap(settings.Acks, fewest, most), restartGap(settings)}
	return append(slices.DeleteFunc(advice, func(sentence string) bool { return sentence == "" }), notes...)
}

func survival(nodes, voters, fewestReplicas int) string {
	switch spare := voters - quorum.Majority(nodes); {
	case spare < 0:
		return ""
	case spare > 0:
		return fmt.Sprintf("the set survives the loss of %d of the %d nodes that can vote", spare, voters)
	case nodes == 1 && fewestReplicas > 0:
		return "the set survives the loss of a primary if a replica is promoted: new locks pause, and holders keep theirs if their validity lasts"
	case nodes < 3:
		return "the set survives no loss of a node: three independent nodes would survive one"
	default:
		return "the set survives no further loss of a node"
	}
}

func failoverGap(acks, fewest, most int) string {
	needed := (most + 1) / 2 // with the primary, a majority of the largest group
	if acks >= needed {
		return ""
	}
	sentence := fmt.Sprintf("an old primary that keeps its clients after a failover can admit a second holder: "+
		"WithReplicaAcks(%d), or --replica-acks %[1]d, closes that", needed)
	if fewest < needed {
		sentence += ", once every node and shard has that many replicas"
	}
	if fewest <= needed {
		sentence += "; add a replica beyond that first, or the crash of one member ends every hold"
	}
	return sentence
}

func restartGap(settings Settings) string {
	switch {
	case settings.Strict, settings.Acks > 0: // neither makes an exception for a new set
		return ""
	case settings.Durable:
		return "with RestartOff, a restart can admit a second holder unless every server has appendfsync always"
	default:
		return "a client that starts just after a majority has restarted takes the set for new, and can be a second holder: " +
			"WithRestartRule(RestartStrict) closes that, and makes a new set wait for one TTL"
	}
}

// notes returns sentences about a primary, without their subject.
func (s *Shard) notes(settings Settings, nodes int) (notes []string) {
	p := s.Process
	note := func(applies bool, text string) {
		if applies {
			notes = append(notes, text)
		}
	}
	note(s.Pause > 0, fmt.Sprintf("is in a grace, as this client cannot tell how long ago it failed over or its replicas changed: "+
		"a new lock waits %v for it, even under TryLock", s.Pause.Round(100*time.Millisecond)))
	note(s.Untested, "is untested, as its ACL denies the key of a trial lock: a key prefix that the ACL allows would let it be tested")
	note(p.Cluster && s.Primary == "", "does not show its shards to this client, so some may be untested: allow +cluster|slots")
	needed := quorum.Majority(nodes) == nodes // a larger set outlives any one node
	note(needed && p.Replicas == 0 && (p.Cluster || p.Replicated()), "has no replica to take over if it fails")
	note(settings.Acks > 0 && p.Replicas == settings.Acks, "grants no lock while any member of its group is down: one more replica would allow for that")
	note(!p.HasUptime, "gives no uptime in INFO, so the restart rule cannot protect it")
	if p.HasUptime || p.Version != "" { // otherwise INFO is denied, which the last note covers
		note(p.ID == "", "gives no run_id in INFO, so a restart shows only in its uptime, and it would go unnoticed if it were listed twice")
		note(!p.HasMaxMemory, "gives no maxmemory in INFO, so eviction cannot be ruled out: see that its policy is noeviction")
	}
	return notes
}
