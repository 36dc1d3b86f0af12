package transport

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/goredlock/go-redlock/internal/cluster"
)

const (
	// borrowFor is how long a connection is kept before the pool gets to check, retire or
	// re-authenticate it. go-redis spends three more system calls on each batch unless the
	// connection was in the pool within the last 5 s.
	borrowFor = 4 * time.Second
	// keepIdleFor stands in for borrowFor on a connection with fewer than busyBatches. Borrowing again
	// takes the whole of INFO, which would be most of what thousands of idle holders cost a server.
	keepIdleFor, busyBatches = 30 * time.Second, 32
	// A new connection goes through the pool after this many batches, for the same reason.
	newFor = 8
	// replicatedFor stands in for borrowFor where a server can change its role.
	replicatedFor = time.Second
	// quietAfter is the idle time after which the pool's connections may have been dropped.
	quietAfter = 2 * time.Second
	// maxSightingMoves bounds the keys that are tried on a shard whose slots the Cluster does not show.
	maxSightingMoves = 64
)

// identify returns the process that the next send will reach. A poll asks the server afresh, and
// also waits for an answer of the authority that is not yet pressing.
func (c *conn) identify(ctx context.Context, isPoll bool) (*Info, error) {
	s, now := c.Snapshot(c.shard), time.Now()
	if c.link != nil && s.Moves != c.moves {
		c.returnConn()
	}
	if c.link != nil && (isPoll || c.isStale(now)) {
		err := c.renewReading(ctx, now, isPoll)
		if errors.Is(err, os.ErrDeadlineExceeded) { // a new connection is for the next exchange to try
			c.fail()
			return nil, err
		} else if err != nil {
			c.returnConn()
		}
		s = c.Snapshot(c.shard)
	}
	if l := c.link; l != nil {
		if l.version == c.history.version.Load() && !isPast(l.vouchOverdue, now) {
			return l.info, nil
		}
		err := c.date(ctx, l, isPoll)
		if err == nil && c.Snapshot(c.shard).Moves == c.moves {
			return l.info, nil
		}
		c.returnConn()
		s = c.Snapshot(c.shard)
	}

	wasIdle := c.batches > 0 && now.Sub(c.answered) > quietAfter
	if wasIdle || c.source != nil { // the primary may have changed unnoticed
		c.refreshSoon()
	}
	err := c.connect(ctx, s, isPoll)
	if err != nil && (wasIdle || errors.Is(err, errNoPrimary)) && (c.surveying.Load() || c.group != nil) {
		failure := c.awaitSurvey(ctx)
		if errors.Is(err, errNoPrimary) {
			err = failure
		}
	}
	if now := c.Snapshot(c.shard); now.Moves != s.Moves && !now.Empty { // the survey or the authority has named another
		c.returnConn()
		s, err = now, c.connect(ctx, now, isPoll)
	}
	if err != nil {
		c.TryOtherWay(c.shard, s)
		c.fail()
		return nil, err
	}
	info := c.link.info
	if info.Replica {
		c.LeaveGiven(c.shard)
		c.link.discard(ctx)
		c.link = nil
		c.fail()
		return info, ErrReplica
	}
	c.batches, c.answered, c.tight = max(c.batches, 1), time.Now(), c.link.poolIsTight()
	return info, nil
}

// awaitSurvey waits for one, whose time is not the server's.
func (c *conn) awaitSurvey(ctx context.Context) (err error) {
	c.gate.Untimed(func() {
		ctx, cancel := context.WithTimeout(ctx, 2*c.Timeout)
		defer cancel()
		err = c.refresh(ctx)
		if err != nil && ctx.Err() != nil {
			err = fmt.Errorf("%w within %v", errNoPrimary, 2*c.Timeout)
		}
	})
	return err
}

// isStale is true as well when the authority is due, as a new reading may show that another client has asked it.
func (c *conn) isStale(now time.Time) bool {
	limit := borrowFor
	switch {
	case isPast(c.link.vouchDue, now), c.link.info.Reign.MayInherit(&c.link.info.Report):
		limit = c.askAgainAfter()
	case c.link.info.Replicated:
		limit = replicatedFor
	}
	return now.Sub(c.link.read) > limit || now.Sub(c.answered) > quietAfter
}

var errBorrowAgain = errors.New("the connection is to go through the pool")

// renewReading reads what can have changed while a connection stayed open. After an error, the link
// must be given back.
//
// Most polls of a server without replicas only show that the connection, and so the process, is alive.
// Behind a proxy that need not hold, but another process has another ID in the section on replication.
// A service that hides that ID is read whole.
func (c *conn) renewReading(ctx context.Context, now time.Time, isPoll bool) error {
	l, before := c.link, c.link.info
	age := now.Sub(l.borrowed)
	if before.HidesPromotion || before.Reign.Pending || now.Sub(c.answered) > quietAfter || age > keepIdleFor || (age > borrowFor && l.batches >= busyBatches) {
		return errBorrowAgain
	}
	var sections []string
	// A poll reads it early, so that no renewal has to.
	if !isPoll || before.Replicated || now.Sub(l.read) > borrowFor-quietAfter/2 {
		sections, l.read = append(sections, "replication"), now
	}
	// Each grant and renewal reads the count of evictions. A client that only keeps records has to ask.
	if c.Acks > 0 || before.Evicted != c.history.evicted() || now.Sub(l.statsRead) > c.Rules.Horizon/3 {
		sections, l.statsRead = append(sections, "stats"), now
	}
	l.dialled = false
	if err := l.readInfo(ctx, l.sightingKey, sections...); err != nil {
		return err
	}
	if after := l.info; after.History != before.History || after.Replica || after.Evicted != before.Evicted {
		return errBorrowAgain
	}
	c.answered = time.Now()
	if err := c.completeInfo(ctx, l, c.Snapshot(c.shard)); err != nil {
		return err
	}
	return c.date(ctx, l, isPoll)
}

// connect borrows a link to the primary, and dates its reign. The pool may still have connections
// to a server that the address has left, which only a new one would show. Those are passed over.
func (c *conn) connect(ctx context.Context, s cluster.Shard, patient bool) error {
	client, err := c.clientOf(s)
	if err != nil {
		return err
	}
	var outdated string // the process
	for tries := int(client.WithTimeout(c.IOTimeout).PoolStats().IdleConns) + 1; ; tries-- {
		l, err := c.borrow(ctx, client)
		if err != nil {
			return err
		}
		switch err = c.completeInfo(ctx, l, s); {
		case err != nil:
		case l.info.Replica:
			if tries > 0 {
				err = ErrReplica
			}
		case outdated != "" && l.info.Process == outdated:
			err = errOutdated
		default:
			err = c.date(ctx, l, patient)
		}
		switch {
		case err == nil:
			c.link, c.moves = l, s.Moves
			return nil
		case errors.Is(err, errOutdated):
			outdated = l.info.Process
			c.keepFormer(c.history, l)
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

func (c *conn) borrow(ctx context.Context, client singleServer) (*link, error) {
	var key string
	if c.history.answered.Load() {
		key = c.sightingKey(c.shard)
	}
	if c.batches == 0 || time.Since(c.answered) > quietAfter {
		return borrowLive(ctx, client, c.IOTimeout, c.Timeout/4, key)
	}
	return borrow(ctx, client, c.IOTimeout, key)
}

// run sends messages as one pipeline, and returns the server as it is after them. A lock may rely
// on their replies only if unacked is nil. After an error, nothing is known of any message.
func (c *conn) run(ctx context.Context, messages []message, asks Assurances) (_ *Info, unacked, err error) {
	defer func() { c.cmds = empty(c.cmds) }()
	for _, m := range messages {
		if m.asking {
			c.cmds = append(c.cmds, once{redis.NewCmd(ctx, "asking")})
		}
		c.cmds = append(c.cmds, m.cmd)
	}
	if asks.Replicated {
		c.cmds = append(c.cmds, c.waitFor(ctx, c.link.info.InStep))
	}
	var receipt receipt
	switch {
	case asks.Counted:
		receipt = c.askReceipt(ctx, c.Acks)
	case asks.Dated:
		receipt = c.askReceipt(ctx, 0)
	}
	l := c.link
	reply, err := l.run(ctx, c.cmds...)
	if err == nil && !receipt.confirms(l.info) {
		err = c.reread(ctx)
	}
	if err != nil {
		c.fail()
		return nil, nil, err
	}
	c.batches, l.batches, c.answered = c.batches+1, l.batches+1, time.Now()
	readOnly := reply != nil && redis.IsReadOnlyError(reply)
	if readOnly {
		c.refreshSoon()
	}
	// go-redis has given the connection up after these two replies.
	if readOnly || (reply != nil && redis.HasErrorPrefix(reply, "MOVED")) || c.batches == newFor || l.info.Replica {
		c.returnConn()
	}
	return l.info, receipt.shortfall(), nil
}

// reread asks the server on the open link who it is by now.
func (c *conn) reread(ctx context.Context) error {
	l := c.link
	l.dialled = false
	if err := l.identify(ctx, l.sightingKey); err != nil {
		return err
	}
	if err := c.completeInfo(ctx, l, c.Snapshot(c.shard)); err != nil || l.info.Replica {
		return err
	}
	return c.date(ctx, l, false)
}

func (c *conn) fail() {
	c.returnConn()
	c.batches = 0
}

// returnConn makes the next send start on another connection.
func (c *conn) returnConn() {
	if c.link != nil {
		c.link.giveBack()
		c.link = nil
	}
}
