package transport

import (
	"context"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	// borrowFor is how long a connection is kept before the pool gets to check, retire or
	// re-authenticate it. go-redis spends three more system calls on each batch unless the
	// connection was in the pool within the last 5 s.
	borrowFor = 4 * time.Second
	// A new connection goes through the pool after this many batches, for the same reason.
	newFor = 8
	// replicatedFor stands in for borrowFor where a server can change its role.
	replicatedFor = time.Second
	// quietAfter is the idle time after which the pool's connections may have been dropped.
	quietAfter = 2 * time.Second
)

// direct is the wire to one shard's primary. A plain server and a Sentinel group are one shard.
type direct struct {
	*endpoint
	shard int

	link     *link // nil while none is borrowed
	moves    int   // the shard's, when link was borrowed
	tight    bool  // link is to be given back after one batch
	batches  int   // since the last failure
	answered time.Time
	cmds     []redis.Cmder
}

func (d *direct) identify(ctx context.Context) (*Info, error) {
	s := d.shards.look(d.shard)
	if d.link != nil && (s.moves != d.moves || d.isStale()) {
		d.hangUp()
	}
	if d.link != nil {
		return d.link.info, nil
	}
	wasIdle := d.batches > 0 && time.Since(d.answered) > quietAfter
	if wasIdle || d.shards.source != nil { // the primary may have changed unnoticed
		d.shards.updateSoon()
	}
	err := d.connect(ctx, s)
	if err != nil && wasIdle && d.shards.isCluster() && d.shards.update(ctx) == nil {
		if now := d.shards.look(d.shard); now.moves != s.moves {
			s, err = now, d.connect(ctx, now)
		}
	}
	if err != nil {
		d.shards.tryOtherWay(d.shard, s)
		d.fail()
		return nil, err
	}
	info := d.link.info
	if info.Cluster && !d.shards.isCluster() {
		_ = d.shards.update(ctx) // where that is denied, redirections fill in the map
	}
	if info.Replica {
		d.shards.leaveGiven(d.shard)
		d.link.discard(ctx)
		d.link = nil
		d.fail()
		return info, ErrReplica
	}
	d.batches, d.answered, d.tight = max(d.batches, 1), time.Now(), d.link.poolIsTight()
	return info, nil
}

func (d *direct) isStale() bool {
	limit := borrowFor
	if d.link.info.Replicated() {
		limit = replicatedFor
	}
	return time.Since(d.link.borrowed) > limit || time.Since(d.answered) > quietAfter
}

// connect borrows a link, and dates what its server says of itself.
func (d *direct) connect(ctx context.Context, s shard) error {
	client, err := d.shards.client(s)
	if err != nil {
		return err
	}
	var l *link
	if d.batches == 0 || time.Since(d.answered) > quietAfter {
		l, err = borrowLive(ctx, client, d.IOTimeout, d.Timeout/4)
	} else {
		l, err = borrow(ctx, client, d.IOTimeout)
	}
	// The address may have moved to the new primary, which only a new connection would reach.
	if err == nil && l.info.Replica {
		for idle := int(l.lender.PoolStats().IdleConns); idle >= 0 && err == nil && l.info.Replica; idle-- {
			l.discard(ctx)
			l, err = borrow(ctx, client, d.IOTimeout)
		}
	}
	if err != nil {
		return err
	}
	l.info.Heir = s.heir
	if err := d.date(ctx, l, d.shard); err != nil {
		l.giveBack()
		return err
	}
	d.link, d.moves = l, s.moves
	return nil
}

func (d *direct) send(ctx context.Context, messages []message, needsAcks bool) (*Info, error) {
	d.cmds = d.cmds[:0]
	defer func() { clear(d.cmds) }()
	for i := range messages {
		if messages[i].asking {
			d.cmds = append(d.cmds, once{redis.NewCmd(ctx, "asking")})
		}
		d.cmds = append(d.cmds, messages[i].cmd)
	}
	var acks *receipt
	if needsAcks {
		acks = newReceipt(ctx, d.Acks, d.Timeout/2)
		d.cmds = append(d.cmds, acks.wait, acks.replication, acks.stats)
	}
	l := d.link
	reply, err := l.run(ctx, d.cmds...)
	if err == nil && needsAcks && acks.epoch() != l.info.epoch {
		err = d.reread(ctx)
	}
	if err != nil {
		d.fail()
		return nil, err
	}
	for i := range messages {
		messages[i].from = l.info
		if needsAcks {
			messages[i].unacked = acks.shortfall(d.Acks)
		}
	}
	d.batches, d.answered = d.batches+1, time.Now()
	// go-redis has given the connection up after these replies.
	givenUp := reply != nil && (redis.IsReadOnlyError(reply) || redis.HasErrorPrefix(reply, "MOVED"))
	if givenUp || d.batches == newFor || l.info.Replica {
		d.hangUp()
	}
	return l.info, nil
}

// reread asks the server on the open link who it is by now.
func (d *direct) reread(ctx context.Context) error {
	if err := d.link.identify(ctx); err != nil {
		return err
	}
	return d.date(ctx, d.link, d.shard)
}

func (d *direct) fail() {
	d.hangUp()
	d.batches = 0
}

func (d *direct) rest() {
	if d.tight {
		d.hangUp()
	}
}

func (d *direct) hangUp() {
	if d.link != nil {
		d.link.giveBack()
		d.link = nil
	}
}
