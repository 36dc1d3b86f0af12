package transport

import (
	"errors"
	"fmt"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/goredlock/go-redlock/scripts"
)

// decode fills in the results of the commands that a message served.
func (m *message) decode(batch []Command, results []Result) {
	if m.from != nil && m.from.Replica {
		m.giveAll(results, Result{Err: ErrReplica})
	} else if set, plain := m.cmd.(setOnce); plain {
		m.giveAll(results, resultOfSet(set.Result()))
	} else {
		m.decodeScript(batch, results)
	}
	for _, i := range m.serves {
		results[i].From = m.from
		if m.unacked != nil && batch[i].Counted && results[i].succeeded() {
			results[i].Err = m.unacked
		}
	}
}

func (m *message) decodeScript(batch []Command, results []Result) {
	raw, err := m.cmd.(once).Result()
	// A call that takes a list answers with one status for all, or with one for each.
	each, isList := raw.([]any)
	switch {
	case err != nil:
		m.giveAll(results, Result{Err: err, Unapplied: stopsBeforeAWrite(err)})
	case !isList || !mergeable(batch[m.serves[0]].Call):
		m.giveAll(results, resultOfScript(raw))
	case len(each) != len(m.serves):
		m.giveAll(results, Result{Err: fmt.Errorf("unexpected reply %v", raw)})
	default:
		for n, i := range m.serves {
			results[i] = resultOfScript(each[n])
		}
	}
}

func (m *message) giveAll(results []Result, result Result) {
	for _, i := range m.serves {
		results[i] = result
	}
}

func resultOfSet(status string, err error) Result {
	switch {
	case err == nil && status == "OK":
		return Result{Reply: scripts.Reply{Status: scripts.Granted}}
	case err == nil:
		return Result{Err: fmt.Errorf("unexpected reply %v", status)}
	case errors.Is(err, redis.Nil): // the key exists
		return Result{}
	default:
		return Result{Err: err, Unapplied: true}
	}
}

func resultOfScript(raw any) Result {
	reply, err := scripts.Parse(raw)
	return Result{Reply: reply, Err: err}
}

// stopsBeforeAWrite reports whether err keeps a script from starting, or from its first write.
func stopsBeforeAWrite(err error) bool {
	switch code, _, _ := strings.Cut(err.Error(), " "); code {
	case "NOSCRIPT", "NOPERM", "NOREPLICAS", "MISCONF", "OOM", "READONLY", "LOADING", "BUSY", "CLUSTERDOWN", "TRYAGAIN", "MOVED", "ASK":
		return true
	default:
		return false
	}
}
