package history

// Demand is a period in which progress had to be made.
type Demand struct {
	Span
	// Of is who had to make it: the names of workloads, and the IDs of clients.
	Of []string
	// Healed is set if it began as faults ended, and unset if they were in force.
	Healed bool
}

// Met returns the time by which each of those had both acquired a lock and got its token
// within d, and those that never did.
func (d Demand) Met(holds []Hold) (at Time, idle []string) {
	first := map[string]Time{}
	for i := range holds {
		h := &holds[i]
		if h.Ready == 0 || h.Granted < d.From || h.Ready > d.To {
			continue
		}
		if known, ok := first[h.Workload]; !ok || h.Ready < known {
			first[h.Workload] = h.Ready
		}
		// An admission does not show that a client can still take locks.
		if known, ok := first[h.Client.ID]; !h.Admission && (!ok || h.Ready < known) {
			first[h.Client.ID] = h.Ready
		}
	}
	for _, who := range d.Of {
		if first[who] == 0 {
			idle = append(idle, who)
		}
		at = max(at, first[who])
	}
	return at, idle
}
