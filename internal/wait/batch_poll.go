package wait

import (
	_ "embed"
	"sync/atomic"
	"time"

	"github.com/goredlock/go-redlock/internal/node"
	"github.com/goredlock/go-redlock/internal/transport"
	"github.com/goredlock/go-redlock/quorum"
	"github.com/goredlock/go-redlock/scripts"
)

//go:embed batch_poll.lua
var pollSource string

var pollScript = scripts.New(pollSource)

// What batch_poll.lua says of a lock.
const (
	unchanged = '='
	placeGone = 'p'
)

// batchPoll is one call of batch_poll.lua on every node. It is no round, as nothing waits for it.
type batchPoll struct {
	idlers []*idler
	keep   []int         // the indexes of those whose places it keeps
	life   time.Duration // of those places
	nodes  int
	doubts []atomic.Int32 // for each idler, the nodes that have not confirmed its holder
}

func (b *batchPoll) send(nodes *node.Set) {
	b.nodes, b.doubts = len(nodes.Nodes), make([]atomic.Int32, len(b.idlers))
	request := &node.Request{
		Kind: node.Query, Key: b.idlers[0].key, Call: b, Listener: b, Deadline: nodes.Now().Add(placeLife),
	}
	request.Encode()
	nodes.Send(request)
}

// Command implements [scripts.Call]. It passes pointers, as each string would cost an allocation.
func (b *batchPoll) Command(source bool) []any {
	command := pollScript.Start(source, 2*len(b.idlers), 2+len(b.idlers)+2*len(b.keep))
	for _, i := range b.idlers {
		command = append(command, &i.key)
	}
	for _, i := range b.idlers {
		command = append(command, &i.line)
	}
	command = append(command, b.life.Milliseconds(), longestPlaceLife.Milliseconds())
	for _, i := range b.idlers {
		command = append(command, &i.holder)
	}
	for _, index := range b.keep {
		command = append(command, index+1, &b.idlers[index].place)
	}
	return command
}

// Hear implements [node.Listener]. It rouses a waiter whose holder can no longer be confirmed
// by a majority, or whose place is missing on any node. An attempt puts that back.
func (b *batchPoll) Hear(_ int, answer *node.Answer) {
	if answer.Vote == quorum.Yes {
		return
	}
	// The node has just shown that it is sharded. The waiters will come back on pages of one slot each.
	regroup := transport.IsCrossSlot(answer.Err)
	changes := answer.Reply.Fields.Text(0)
	for index, i := range b.idlers {
		var news byte // none from a node that failed
		if index < len(changes) {
			news = changes[index]
		}
		if news == unchanged {
			continue
		}
		doubts := int(b.doubts[index].Add(1))
		if regroup || news == placeGone || !quorum.Enough(b.nodes-doubts, b.nodes) {
			i.listener.Wake()
		}
	}
}
