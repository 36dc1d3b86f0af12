package lease

const (
	HealAfter    = healAfter
	SuspendCheck = suspendCheck
)

var ErrGone = errGone

func (l *Lease) Value() string { return l.value }
