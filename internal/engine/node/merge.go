package node

import (
	"context"

	"github.com/goredlock/go-redlock/scripts"
)

// merger lets a batch's releases share one script call, and its renewals another. A
// call costs the server several times what it does inside.
type merger struct {
	releases shared[scripts.Release, scripts.Claim]
	renewals shared[scripts.Renew, scripts.Hold]
	seen     map[string]struct{}
}

// shared is one call that serves several entries.
type shared[Call interface {
	~[]Item
	scripts.Call
}, Item scripts.Claim | scripts.Hold] struct {
	call    Call
	entries []int
}

// mergeable reports whether an entry's call is of a type that takes a list, and so
// may answer with one.
func mergeable(e entry) bool {
	switch e.Call.(type) {
	case scripts.Release, scripts.Renew:
		return true
	default:
		return false
	}
}

// merge appends the shared commands, and the entries that they leave. It takes only
// the batch's first word on each key, so that going first reorders nothing.
func (m *merger) merge(ctx context.Context, batch []entry, commands []command, rest []int) ([]command, []int) {
	if m.seen == nil {
		m.seen = make(map[string]struct{})
	}
	defer clear(m.seen)
	for i, e := range batch {
		before := len(m.seen)
		m.seen[e.Key] = struct{}{}
		if len(m.seen) == before || (!m.releases.add(i, e.Call) && !m.renewals.add(i, e.Call)) {
			rest = append(rest, i)
		}
	}
	return m.renewals.flush(ctx, m.releases.flush(ctx, commands)), rest
}

// add takes a call if it is of the right type.
func (s *shared[Call, Item]) add(entry int, call scripts.Call) bool {
	one, fits := call.(Call)
	if fits {
		s.call, s.entries = append(s.call, one[0]), append(s.entries, entry)
	}
	return fits
}

// flush appends the command, if there is one. It is good until the next add.
func (s *shared[Call, Item]) flush(ctx context.Context, commands []command) []command {
	if len(s.entries) > 0 {
		commands = append(commands, command{cmd: newScriptCmd(ctx, s.call, false), merged: s.entries})
	}
	s.call, s.entries = s.call[:0], s.entries[:0]
	return commands
}
