package redlock

// RunState says how a run of a job went: see job.History.
type RunState string

// The states of a run.
const (
	// RunRunning means that the run has not ended, and that a node still has its lock.
	RunRunning RunState = "running"
	// RunSucceeded means that the run ended without an error.
	RunSucceeded RunState = "succeeded"
	// RunFailed means that the run ended with an error.
	RunFailed RunState = "failed"
	// RunDied means that the run's lock is gone, and that no end was recorded: its
	// holder died, or could not reach the nodes.
	RunDied RunState = "died"
)
