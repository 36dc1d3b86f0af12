package admin

import (
	"fmt"
	"slices"

	"github.com/goredlock/go-redlock/internal/node"
	"github.com/goredlock/go-redlock/quorum"
)

// Settings are those of a client that decide which failures can admit a second holder.
type Settings struct {
	Acks int
	// Durable is RestartOff.
	Durable, BestEffort bool
}

// Advise says what a set can survive, what stays open, and what could not be checked.
func Advise(checkups []Checkup, settings Settings) []string {
	var (
		voters   int
		replicas []int // of each primary
		notes    []string
		unlogged bool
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
			replicas, unlogged = append(replicas, s.Process.Replicas), unlogged || (s.Process.NoLog && s.Process.Replicas == 0)
			for _, note := range s.notes(settings, len(checkups)) {
				notes = append(notes, subject+" "+note)
			}
		}
	}
	if replicas == nil {
		return nil
	}
	fewest := slices.Min(replicas)
	advice := []string{survival(len(checkups), voters, fewest), optOut(settings)}
	if unlogged && !settings.BestEffort {
		notes = append(notes, "a server that keeps no append-only file forgets finished jobs, long minimum holds and quotas when it restarts, "+
			"and only a client that wrote them and is still running puts them back: set appendonly yes")
	}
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

// lagGap is about a server behind one address, which may lag for longer than a grace allows.
func lagGap(acks int, p *node.Process) string {
	const gap = "is one address, which must stop leading new connections to an old primary within 5 s of a failover, or half the horizon if that is less"
	needed := (p.Replicas + 1) / 2 // with the primary, a majority of its group
	switch {
	case p.HidesPromotion && p.Replicas == 0: // it may have some that it does not show
		return gap
	case acks >= needed:
		return ""
	}
	sentence := fmt.Sprintf("%s: if it may take longer, list the group's Sentinels in a URL, or set WithReplicaAcks(%d), or --replica-acks %[2]d", gap, needed)
	if p.Replicas <= needed {
		sentence += ", and add a replica first, or the crash of one member ends every hold"
	}
	return sentence
}

func optOut(settings Settings) string {
	switch {
	case settings.BestEffort:
		return "with best effort, a restart, a failover or an eviction can admit a second holder"
	case settings.Durable:
		return "with RestartOff, a restart can admit a second holder unless every server has appendfsync always"
	default:
		return ""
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
	if s.Grace != nil {
		note(true, "is in its grace, which a new lock waits out, even under TryLock: "+s.Grace.Error())
	}
	if gap := lagGap(settings.Acks, p); gap != "" {
		note(p.BehindAddress && p.Process != "" && !settings.BestEffort, gap)
	}
	note(s.Untested, "is untested, as its ACL denies the key of a trial lock: a key prefix that the ACL allows would let it be tested")
	note(p.Cluster && s.Primary == "", "does not show its shards to this client, so some may be untested: allow +cluster|slots")
	needed := quorum.Majority(nodes) == nodes // a larger set outlives any one node
	note(needed && p.Replicas == 0 && !p.HidesPromotion && (p.Cluster || p.InGroup()), "has no replica to take over if it fails")
	note(settings.Acks > 0 && p.Replicas == settings.Acks, "grants no lock while any member of its group is down: one more replica would allow for that")
	if settings.BestEffort {
		return notes
	}
	note(p.MultiPrimary, "grants locks only with WithBestEffort (--best-effort), as a holder on one of its peers would go unnoticed")
	if p.Process == "" {
		note(settings.Durable, "votes under RestartOff, but would not show a failover or an eviction either, so each can admit a second holder")
		return notes
	}
	note(p.HidesPromotion, "does not show failovers in INFO, so each process that clients have not met before gets a grace, the first one too")
	note(p.HidesPromotion && p.Epoch == "", "cannot be used with replica acknowledgements, which need more of INFO")
	note(p.Evicts && p.Evicted != "", "grants locks only while it has room, as each eviction begins a grace: maxmemory-policy noeviction prevents that")
	note(!p.HasMaxMemory && p.Evicted == "", "says nothing of evictions in INFO, so they would go unnoticed: see that its policy is noeviction")
	return notes
}
