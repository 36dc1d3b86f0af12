package lease

// ID returns the value that the nodes store for this hold.
func (l *Lease) ID() string { return l.value }
