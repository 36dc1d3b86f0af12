package wait

import (
	"crypto/sha1"
	_ "embed"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/goredlock/go-redlock/internal/node"
	"github.com/goredlock/go-redlock/internal/transport"
	"github.com/goredlock/go-redlock/quorum"
)

var (
	// lookSource is not in package scripts, which is public, as it is of no use to others.
	//
	//go:embed look.lua
	lookSource string
	lookHash   = fmt.Sprintf("%x", sha1.Sum([]byte(lookSource)))
)

// What look.lua says of a lock.
const (
	unchanged = '='
	placeGone = 'p'
)

// look is one call of look.lua on every node. It is no round, as nothing waits for it.
type look struct {
	idlers []*idler
	keep   []int         // the indexes of those whose places it keeps
	life   time.Duration // of those places
	nodes  int
	doubts []atomic.Int32 // for each idler, the nodes that have not confirmed its holder
}

func (l *look) send(nodes *node.Set) {
	l.nodes, l.doubts = len(nodes.Nodes), make([]atomic.Int32, len(l.idlers))
	request := &node.Request{
		Kind: node.Query, Key: l.idlers[0].key, Call: l, Listener: l, Deadline: nodes.Now().Add(placeLife),
	}
	request.Encode()
	for _, n := range nodes.Nodes {
		n.Send(request)
	}
}

// Command implements [scripts.Call]. It passes pointers, as each string would cost an allocation.
func (l *look) Command(source bool) []any {
	command := append(make([]any, 0, 5+3*len(l.idlers)+2*len(l.keep)), "evalsha", lookHash, 2*len(l.idlers))
	if source {
		command[0], command[1] = "eval", lookSource
	}
	for _, i := range l.idlers {
		command = append(command, &i.key)
	}
	for _, i := range l.idlers {
		command = append(command, &i.line)
	}
	command = append(command, l.life.Milliseconds(), longestPlaceLife.Milliseconds())
	for _, i := range l.idlers {
		command = append(command, &i.holder)
	}
	for _, index := range l.keep {
		command = append(command, index+1, &l.idlers[index].place)
	}
	return command
}

// Hear implements [node.Listener]. It rouses a waiter whose holder can no longer be confirmed
// by a majority, or whose place is missing on any node. An attempt puts that back.
func (l *look) Hear(_ int, answer *node.Answer) {
	if answer.Vote == quorum.Yes {
		return
	}
	// The node has just shown that it is sharded. The waiters will come back on pages of one slot each.
	regroup := transport.IsCrossSlot(answer.Err)
	for index, i := range l.idlers {
		var news byte // none from a node that failed
		if index < len(answer.Reply.Text) {
			news = answer.Reply.Text[index]
		}
		if news == unchanged {
			continue
		}
		doubts := int(l.doubts[index].Add(1))
		if regroup || news == placeGone || !quorum.Enough(l.nodes-doubts, l.nodes) {
			nudge(i.woken)
		}
	}
}
