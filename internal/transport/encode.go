package transport

import (
	"context"
	"hash/maphash"
	"reflect"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/goredlock/go-redlock/scripts"
)

// form is how a batch is put into Redis commands.
//
// Only the compact form has a plain SET NX, which must not be repeated. The others have
// one script call for each command. They send each script's source only once, as more
// could make a batch too large for a slow link's node time-out.
type form uint8

const (
	compact            form = iota // plain commands, merged calls, and no source
	withSources                    // the source goes with each script's first call
	withMissingSources             // with the first call that missed it, as the very first was denied
)

// Mergeable reports whether a call takes a list of locks. A batch's calls of such a type
// are sent as one, since a call costs the server several times what it does for a lock.
func Mergeable(call scripts.Call) bool {
	switch call.(type) {
	case scripts.Release, scripts.Renew:
		return true
	default:
		return false
	}
}

// encoder keeps its buffers from one batch to the next.
type encoder struct {
	messages []message
	seen     keySet
	sets     recycler
	single   []int // the commands that get a message each
	releases merged[scripts.Release, scripts.Claim]
	renewals merged[scripts.Renew, scripts.Hold]
}

// encode returns a batch's messages, which are good until the next call. After the
// compact form, results are those of the last try. to is nil if the server is not known.
func (e *encoder) encode(ctx context.Context, batch []Command, results []Result, form form, to *Info) []message {
	routed := to == nil
	compacts := form == compact && !routed
	e.single = e.single[:0]
	// A Cluster refuses a call whose keys are in several slots.
	merges := compacts && !to.Cluster && len(batch) > 1 && slices.ContainsFunc(batch, func(c Command) bool { return Mergeable(c.Call) })
	if merges {
		e.seen = keySet{}
	}
	for i := range batch {
		if batch[i].Barred == nil && (!merges || !e.merge(i, &batch[i])) {
			e.single = append(e.single, i)
		}
	}
	e.messages = e.renewals.flush(ctx, e.messages[:0])
	e.messages = e.releases.flush(ctx, e.messages)

	var loaded []reflect.Type // each type of call has one script
	for n, i := range e.single {
		c := &batch[i]
		m := message{key: c.Key, serves: e.single[n : n+1], asking: c.Asking}
		switch script := reflect.TypeOf(c.Call); {
		case c.Narrow:
			narrow, _ := scripts.Narrow(c.Call)
			m.cmd = newScriptCmd(ctx, narrow, form != compact)
		// The script in place of SET has a Cluster refuse at once what it would refuse later.
		case compacts && c.Args != nil && (!to.Cluster || !splitsSlots(c.Key)):
			m.plain = IsPlain(c.Args)
			if m.plain {
				m.cmd = once{e.sets.set(ctx, c.Args)}
			} else {
				m.cmd = once{redis.NewCmd(ctx, c.Args...)}
			}
		case form == compact:
			m.cmd = newScriptCmd(ctx, c.Call, false)
		case routed || to.Cluster: // any call may be the first that its server takes
			m.cmd = newScriptCmd(ctx, c.Call, true)
		case (form == withSources || isNoScript(results[i].Err)) && !slices.Contains(loaded, script):
			m.cmd, loaded = newScriptCmd(ctx, c.Call, true), append(loaded, script)
		default:
			m.cmd = newScriptCmd(ctx, c.Call, false)
		}
		e.messages = append(e.messages, m)
	}
	return e.messages
}

// merge reports whether a merged call takes a command. Those calls go first, the renewals
// and then the releases, so they take none that would then pass another about its key.
func (e *encoder) merge(i int, c *Command) bool {
	word, bit := e.seen.find(c.Key)
	first := *word&bit == 0
	if first && e.renewals.add(i, c.Call) {
		return true
	}
	*word |= bit
	return first && e.releases.add(i, c.Call)
}

// keySet has a bit for the hash of each key, which costs a fraction of a map. Now and then it
// takes a new key for one that it has, and a call is then sent alone that could have been merged.
type keySet [256]uint64

var keySeed = maphash.MakeSeed()

func (s *keySet) find(key string) (word *uint64, bit uint64) {
	hash := maphash.String(keySeed, key)
	return &s[hash/64%uint64(len(s))], 1 << (hash % 64)
}

// merged is one call that serves several commands.
type merged[Call interface {
	~[]Item
	scripts.Call
}, Item scripts.Claim | scripts.Hold] struct {
	call   Call
	serves []int
}

// add takes a call for one lock, if it is of the right type.
func (m *merged[Call, Item]) add(command int, call scripts.Call) bool {
	one, fits := call.(Call)
	if fits {
		m.call, m.serves = append(m.call, one[0]), append(m.serves, command)
	}
	return fits
}

// flush appends the message, if there is one. It is good until the next add.
func (m *merged[Call, Item]) flush(ctx context.Context, messages []message) []message {
	if len(m.serves) > 0 {
		messages = append(messages, message{cmd: newScriptCmd(ctx, m.call, false), serves: m.serves})
	}
	m.call, m.serves = m.call[:0], m.serves[:0]
	return messages
}
