package lease

import (
	"github.com/goredlock/go-redlock/internal/watchdog"
)

const (
	HealAfter    = healAfter
	SuspendCheck = watchdog.SuspendCheck
)

var ErrGone = errGone
