package memnode

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/alicebob/miniredis/v2/server"
)

// version is the one that miniredis gives in its reply to HELLO.
const version = "8.4.0"

// answerInfo replaces miniredis's INFO, which says nothing about the server.
// It reports whether it has answered the command.
func (p *process) answerInfo(peer *server.Peer, cmd string, args ...string) bool {
	if cmd != "INFO" {
		return false
	}
	uptime := p.now().Unix() - p.started.Unix() // whole seconds, rounded as Redis does
	sections := []struct{ name, fields string }{
		{"Server", fmt.Sprintf("redis_version:%s\r\nredis_mode:standalone\r\nrun_id:%s\r\nuptime_in_seconds:%d\r\n",
			version, p.runID, uptime)},
		{"Memory", "maxmemory:0\r\nmaxmemory_policy:noeviction\r\n"},
		{"Stats", "evicted_keys:0\r\n"},
		{"Replication", fmt.Sprintf("role:master\r\nconnected_slaves:0\r\nmaster_replid:%s\r\nmaster_replid2:%s\r\n",
			p.history, cmp.Or(p.earlierHistory, strings.Repeat("0", len(p.history))))},
	}
	var reply []string
	for _, s := range sections {
		if asksFor(args, s.name) {
			reply = append(reply, "# "+s.name+"\r\n"+s.fields)
		}
	}
	peer.WriteBulk(strings.Join(reply, "\r\n"))
	return true
}

func asksFor(args []string, section string) bool {
	names := []string{strings.ToLower(section), "default", "all", "everything"}
	return len(args) == 0 || slices.ContainsFunc(args, func(arg string) bool {
		return slices.Contains(names, strings.ToLower(arg))
	})
}
