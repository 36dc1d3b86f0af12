package node

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/goredlock/go-redlock/internal/transport"
	"github.com/goredlock/go-redlock/quorum"
	"github.com/goredlock/go-redlock/scripts"
)

func TestAnErrorIsNoRefusal(t *testing.T) {
	const full, wrongPassword = replyError("OOM command not allowed"), replyError("WRONGPASS invalid password")
	for title, fault := range map[string]func(fixture){
		"an error reply":           func(f fixture) { f.replyWith(transport.Result{Err: full}) },
		"one that changed nothing": func(f fixture) { f.replyWith(transport.Result{Err: full, Unapplied: true}) },
		"one beside a yes":         func(f fixture) { f.replyWith(transport.Result{Err: full, Reply: granted.Reply}) },
		"one to the whole batch":   func(f fixture) { f.failWith(full) },
		"a wrong password":         func(f fixture) { f.failWith(wrongPassword) },
		"a broken connection":      func(f fixture) { f.failWith(errNetwork) },
		"silence":                  func(f fixture) { f.answerIn(time.Hour) },
		"a replica":                func(f fixture) { f.runAs(&transport.Info{Replica: true}) },
	} {
		t.Run(title, func(t *testing.T) {
			withNode(t, near, func(t *testing.T, f fixture) {
				fault(f)
				answer := f.ask(newCall(Acquire, "k", "acquire"))
				assert.Equal(t, quorum.Unknown, answer.Vote)
				assert.Error(t, answer.Err)
			})
		})
	}
}

func TestOnlyAGrantIsAYes(t *testing.T) {
	withNode(t, near, func(t *testing.T, f fixture) {
		for status, vote := range map[scripts.Status]quorum.Vote{
			scripts.Granted: quorum.Yes, scripts.Refused: quorum.No, scripts.Full: quorum.No, scripts.Revoked: quorum.No,
		} {
			reply := scripts.Reply{Status: status, Fields: scripts.Fields{"rival"}}
			f.replyWith(transport.Result{Reply: reply})
			answer := f.ask(newCall(Acquire, "k", "acquire"))
			assert.Equal(t, Answer{Vote: vote, Reply: reply, Process: f.node.Shard(0).Process()}, answer)
		}
	})
}

func TestAReleaseGoesWhereItsValueMayBe(t *testing.T) {
	const busy = replyError("BUSY")
	for title, c := range map[string]struct {
		acquire *transport.Result // nil if the node was never asked
		want    []string
	}{
		"granted":              {&granted, []string{"undo", "release", "leave"}},
		"refused":              {&transport.Result{}, []string{"release", "leave"}},
		"failed":               {&transport.Result{Err: busy}, []string{"undo", "release", "leave"}},
		"failed and unapplied": {&transport.Result{Err: busy, Unapplied: true}, []string{"leave"}},
		"never asked":          {nil, []string{"leave"}},
	} {
		t.Run(title, func(t *testing.T) {
			withNode(t, near, func(t *testing.T, f fixture) {
				trail := new(Trail)
				if c.acquire != nil {
					f.replyWith(*c.acquire)
					trail = f.hold("k")
				}
				f.replyWith(granted)
				undo := f.ask(newCall(Undo, "k", "undo").on(trail))
				f.ask(newCall(Release, "k", "release").on(trail))
				f.ask(newCall(Leave, "k", "leave").on(nil))
				assert.Equal(t, c.want, f.takeLabels())
				assert.NoError(t, undo.Err, "a node with nothing to free has not failed")
			})
		})
	}
}

func TestAReleaseFollowsAHeal(t *testing.T) {
	withNode(t, near, func(t *testing.T, f fixture) {
		heal := f.send(newCall(Heal, "k", "heal"))
		f.ask(newCall(Release, "k", "release").on(heal.Trail))
		assert.Equal(t, []string{"heal", "release"}, f.takeLabels())
	})
}

func TestNothingButReleasesFollowsTheEndOfATrail(t *testing.T) {
	withNode(t, near, func(t *testing.T, f fixture) {
		trail := f.hold("k")
		var dropped []*call
		sendEachKind := func() {
			for _, kind := range []Kind{Query, Acquire, Renew, Extend, Heal} {
				dropped = append(dropped, f.send(newCall(kind, "k", "dropped").on(trail)))
			}
		}
		f.occupy()
		sendEachKind()
		trail.End()
		f.send(newCall(Release, "k", "release").on(trail))
		sendEachKind()
		pass(ms)

		assert.Equal(t, []string{"release"}, f.takeLabels())
		for _, c := range dropped {
			assert.Equal(t, quorum.Unknown, c.vote(t))
		}
	})
}

func TestAWithdrawnRequestIsNotSentUnlessItIsARelease(t *testing.T) {
	withNode(t, near, func(t *testing.T, f fixture) {
		trail := f.hold("k")
		f.occupy()
		acquire, release := f.send(newCall(Acquire, "k", "acquire")), f.send(newCall(Release, "k", "release").on(trail))
		acquire.Withdraw()
		release.Withdraw()
		f.ask(newCall(Undo, "k", "undo of what was never sent").on(acquire.Trail))
		pass(2 * near)

		assert.Equal(t, []string{"release"}, f.takeLabels())
		assert.Equal(t, quorum.Unknown, acquire.vote(t))
		assert.Equal(t, quorum.Yes, release.vote(t))
	})
}

func TestARequestIsNotSentAfterItsDeadline(t *testing.T) {
	withNode(t, near, func(t *testing.T, f fixture) {
		f.occupy()
		late := newCall(Acquire, "k", "late")
		late.Deadline = time.Now().Add(near / 2)
		assert.Equal(t, quorum.Unknown, f.ask(late).Vote)
		assert.Empty(t, f.takeBatches())
		assert.True(t, f.node.Shard(0).Up())
	})
}
