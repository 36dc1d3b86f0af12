package redlock

import (
	"context"
	"errors"
	"time"
)

// TickDone reports whether [Client.RecordTick] has recorded this tick under name. A
// tick is the time for which a run of a job was scheduled; its time zone does not
// matter. Most programs want job.Once, which is built on these two calls.
//
// Neither call takes the lock. To run a tick once, hold the name's exclusive lock
// from TickDone until RecordTick has returned.
//
// The nodes remember a name's latest 1,000 ticks, until 8 days after the last call
// of RecordTick for it. While the record is full, any tick older than those counts
// as done. A tick is done while any node that answers remembers it, so "not done"
// waits for every node, up to the node time-out. If all of them have lost the record,
// as by restarting empty, the tick counts as not done.
//
// The error matches [ErrInvalid] for a bad name, or for a tick that is zero or not a
// whole number of milliseconds. It matches [ErrNoQuorum] if too few nodes answered
// to tell, and [ErrClosed] once the client is closed.
func (c *Client) TickDone(ctx context.Context, name string, tick time.Time) (bool, error) {
	if err := c.checkTick(name, tick); err != nil {
		return false, usageError(err)
	}
	return c.admin.TickDone(ctx, name, tick)
}

// RecordTick records on a majority of the nodes that a tick is done. The record's
// limits and the errors are as for [Client.TickDone].
//
// It makes one attempt. After [ErrNoQuorum] some nodes may have the tick, so that
// TickDone can give either answer. Calling it again is safe.
func (c *Client) RecordTick(ctx context.Context, name string, tick time.Time) error {
	if err := c.checkTick(name, tick); err != nil {
		return usageError(err)
	}
	return c.admin.RecordTick(ctx, name, tick)
}

func (c *Client) checkTick(name string, tick time.Time) error {
	switch {
	case tick.IsZero():
		return errors.New("the tick is zero")
	case tick.Nanosecond()%int(time.Millisecond) != 0:
		return errors.New("the tick is not a whole number of milliseconds: pass the scheduled time, not time.Now()")
	}
	return c.options.checkName(name)
}
