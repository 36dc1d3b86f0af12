package transport

import (
	"errors"
	"fmt"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/goredlock/go-redlock/scripts"
)

// result returns what came of the nth of the commands that a message served.
func (m *message) result(n int) Result {
	if set, plain := m.cmd.(setOnce); plain {
		return resultOfSet(set.Result())
	}
	raw, err := m.cmd.(once).Result()
	if err != nil {
		return Result{Err: err, Unapplied: stopsBeforeAWrite(err)}
	}
	// A call that takes a list answers with one status for all, or with one for each.
	if each, isList := raw.([]any); isList && m.takesList {
		if len(each) != len(m.serves) {
			return Result{Err: fmt.Errorf("unexpected reply %v", raw)}
		}
		raw = each[n]
	}
	reply, err := scripts.Parse(raw)
	return Result{Reply: reply, Err: err}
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

// stopsBeforeAWrite reports whether err keeps a script from starting, or from its first write.
func stopsBeforeAWrite(err error) bool {
	switch code, _, _ := strings.Cut(err.Error(), " "); code {
	case "NOSCRIPT", "NOPERM", "NOREPLICAS", "MISCONF", "OOM", "READONLY", "LOADING", "BUSY", "CLUSTERDOWN", "TRYAGAIN", "MOVED", "ASK":
		return true
	default:
		return false
	}
}
