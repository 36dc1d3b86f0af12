package scripts

var (
	noteRun = load("note_run")
	runs    = load("runs")
)

// NoteRun stores an entry in a job's history, of which the latest Keep stay. An entry
// that replaces none is scored above all others. [Reply.Number] is the score that it got.
type NoteRun struct {
	Key             string
	Entry, Replaces string
	Score           int64
	Keep            int
}

// Command implements [Call].
func (c NoteRun) Command(source bool) []any {
	return append(noteRun.Start(source, 1, 4), SideKey(c.Key, "runs"), c.Entry, c.Score, c.Replaces, c.Keep)
}

// Runs reads up to Limit each of a job's latest entries and ticks into [Reply.Holders],
// where the microseconds of Left are the score. Text is the value of the job's lock.
type Runs struct {
	Key   string
	Limit int
}

// Command implements [Call].
func (c Runs) Command(source bool) []any {
	return runs.onLock(source, c.Key, []string{"runs", "ticks"}, c.Limit)
}
