package lease

const (
	HealAfter    = healAfter
	SuspendCheck = suspendCheck
)

var ErrGone = errGone
