package transport

import (
	"context"
	"errors"
	"fmt"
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
	// maxSightingMoves bounds the keys that are tried on a shard whose slots the Cluster does not show.
	maxSightingMoves = 64
)

// direct sends Redis commands once to one shard's primary, and finds out which process ran them.
// A plain server and a Sentinel group are one shard.
type direct struct {
	*endpoint
	shard   int
	history *history
	gate    Gate

	link     *link // nil while none is borrowed
	moves    int   // the shard's, when link was borrowed
	tight    bool  // link is to be given back after one batch
	batches  int   // since the last failure
	answered time.Time
	cmds     []redis.Cmder
}

// identify returns the process that the next send will reach. With patient, it also waits for
// an answer of the authority that is not yet pressing.
func (d *direct) identify(ctx context.Context, patient bool) (*Info, error) {
	s, now := d.shards.look(d.shard), time.Now()
	if d.link != nil && (s.moves != d.moves || d.isStale(now)) {
		d.hangUp()
	}
	if l := d.link; l != nil {
		if l.version == d.history.version.Load() && !isPast(l.vouchOverdue, now) {
			return l.info, nil
		}
		err := d.date(ctx, l, patient)
		if err == nil && d.shards.look(d.shard).moves == d.moves {
			return l.info, nil
		}
		d.hangUp()
		s = d.shards.look(d.shard)
	}

	wasIdle := d.batches > 0 && now.Sub(d.answered) > quietAfter
	if wasIdle || d.shards.source != nil { // the primary may have changed unnoticed
		d.shards.updateSoon()
	}
	err := d.connect(ctx, s, patient)
	if err != nil && (wasIdle || errors.Is(err, errNoPrimary)) && (d.shards.isCluster() || d.shards.group != nil) {
		if failure := d.update(ctx); errors.Is(err, errNoPrimary) {
			err = failure
		}
	}
	if now := d.shards.look(d.shard); now.moves != s.moves && !now.empty { // the survey or the authority has named another
		d.hangUp()
		s, err = now, d.connect(ctx, now, patient)
	}
	if err != nil {
		d.shards.tryOtherWay(d.shard, s)
		d.fail()
		return nil, err
	}
	info := d.link.info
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

// update waits for a survey, whose time is not the server's.
func (d *direct) update(ctx context.Context) (err error) {
	d.gate.Excuse(func() {
		ctx, cancel := context.WithTimeout(ctx, 2*d.Timeout)
		defer cancel()
		if err = d.shards.update(ctx); ctx.Err() != nil && err != nil {
			err = fmt.Errorf("%w within %v", errNoPrimary, 2*d.Timeout)
		}
	})
	return err
}

// isStale is true as well when the authority is due, as a new reading may show that another client has asked it.
func (d *direct) isStale(now time.Time) bool {
	limit := borrowFor
	switch {
	case isPast(d.link.vouchDue, now), d.link.info.Reign.MayInherit(&d.link.info.Report):
		limit = d.askAgainAfter()
	case d.link.info.Replicated:
		limit = replicatedFor
	}
	return now.Sub(d.link.borrowed) > limit || now.Sub(d.answered) > quietAfter
}

// connect borrows a link to the primary, and dates its reign. The pool may still have connections
// to a server that the address has left, which only a new one would show. Those are passed over.
func (d *direct) connect(ctx context.Context, s shard, patient bool) error {
	client, err := d.shards.client(s)
	if err != nil {
		return err
	}
	var outdated string // the process
	for tries := int(client.WithTimeout(d.IOTimeout).PoolStats().IdleConns) + 1; ; tries-- {
		l, err := d.borrow(ctx, client)
		if err != nil {
			return err
		}
		switch err = d.fillIn(ctx, l, s); {
		case err != nil:
		case l.info.Replica:
			if tries > 0 {
				err = ErrReplica
			}
		case outdated != "" && l.info.Process == outdated:
			err = errOutdated
		default:
			err = d.date(ctx, l, patient)
		}
		switch {
		case err == nil:
			d.link, d.moves = l, s.moves
			return nil
		case errors.Is(err, errOutdated):
			outdated = l.info.Process
			d.keepFormer(d.history, l)
		default:
			l.discard(ctx)
		}
		if errors.Is(err, errSightingMoved) && tries > -maxSightingMoves {
			continue
		}
		if tries <= 0 || (!errors.Is(err, errOutdated) && !errors.Is(err, ErrReplica)) {
			return err
		}
	}
}

func (d *direct) borrow(ctx context.Context, client singleServer) (*link, error) {
	var key string
	if d.history.meet(false) {
		key = d.sightingKey(d.shard)
	}
	if d.batches == 0 || time.Since(d.answered) > quietAfter {
		return borrowLive(ctx, client, d.IOTimeout, d.Timeout/4, key)
	}
	return borrow(ctx, client, d.IOTimeout, key)
}

// send runs messages as one pipeline, and returns the server as it is after them. counted says
// that a lock may come to rely on their replies. After an error, nothing is known of any message.
func (d *direct) send(ctx context.Context, messages []message, counted bool) (*Info, error) {
	d.cmds = d.cmds[:0]
	defer func() { clear(d.cmds) }()
	for i := range messages {
		if messages[i].asking {
			d.cmds = append(d.cmds, once{redis.NewCmd(ctx, "asking")})
		}
		d.cmds = append(d.cmds, messages[i].cmd)
	}
	l := d.link
	var receipt *receipt
	if counted {
		receipt = newReceipt(ctx, l.info, d.Acks, d.Timeout/2)
	}
	if receipt != nil {
		d.cmds = append(d.cmds, receipt.commands()...)
	}
	reply, err := l.run(ctx, d.cmds...)
	if err == nil && receipt != nil && !receipt.confirms(l.info) {
		err = d.reread(ctx)
	}
	if err != nil {
		d.fail()
		return nil, err
	}
	for i := range messages {
		messages[i].from = l.info
		if receipt != nil {
			messages[i].unacked = receipt.shortfall()
		}
	}
	d.batches, d.answered = d.batches+1, time.Now()
	// go-redis has given the connection up after these replies.
	givenUp := reply != nil && (redis.IsReadOnlyError(reply) || redis.HasErrorPrefix(reply, "MOVED"))
	if reply != nil && redis.IsReadOnlyError(reply) {
		d.shards.updateSoon()
	}
	if givenUp || d.batches == newFor || l.info.Replica {
		d.hangUp()
	}
	return l.info, nil
}

// reread asks the server on the open link who it is by now.
func (d *direct) reread(ctx context.Context) error {
	l := d.link
	l.dialled = false
	if err := l.identify(ctx, l.sightingKey); err != nil {
		return err
	}
	if err := d.fillIn(ctx, l, d.shards.look(d.shard)); err != nil || l.info.Replica {
		return err
	}
	return d.date(ctx, l, false)
}

func (d *direct) fail() {
	d.hangUp()
	d.batches = 0
}

// rest ends an exchange. It keeps the connection unless others are short of one.
func (d *direct) rest() {
	if d.tight {
		d.hangUp()
	}
}

// hangUp makes the next send start on another connection.
func (d *direct) hangUp() {
	if d.link != nil {
		d.link.giveBack()
		d.link = nil
	}
}
