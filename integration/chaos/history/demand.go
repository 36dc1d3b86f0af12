package history

// Demand is a period in which some workloads had to make progress.
type Demand struct {
	Span
	Workloads []string
	// Healed is set if it began as faults ended, and unset if they were in force.
	Healed bool
}

// Met returns the time by which each of d's workloads had both acquired a lock and got
// its token within d, and the workloads that never did. The first version's holds do not
// count, or they could hide a stall of today's.
func (d Demand) Met(holds []Hold) (at Time, idle []string) {
	first := map[string]Time{}
	for i := range holds {
		h := &holds[i]
		if h.Ready == 0 || h.Granted < d.From || h.Ready > d.To || h.Client.Version == First {
			continue
		}
		if known, ok := first[h.Workload]; !ok || h.Ready < known {
			first[h.Workload] = h.Ready
		}
	}
	for _, w := range d.Workloads {
		if first[w] == 0 {
			idle = append(idle, w)
		}
		at = max(at, first[w])
	}
	return at, idle
}
