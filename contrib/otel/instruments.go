package redlockotel

import (
	"errors"

	"go.opentelemetry.io/otel/metric"
)

type instruments struct {
	waitTime, holdTime, nodeTime metric.Float64Histogram
	waiting, held                metric.Int64UpDownCounter
	renewals, losses, reclaims   metric.Int64Counter
	nodeUp                       metric.Int64Gauge
}

func newInstruments(m metric.Meter) (instruments, error) {
	seconds, about := metric.WithUnit("s"), metric.WithDescription
	// The SDK's own buckets are made for milliseconds.
	buckets := metric.WithExplicitBucketBoundaries(.0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 60, 300, 3600)
	var i instruments
	var errs [9]error
	i.waitTime, errs[0] = m.Float64Histogram("redlock.wait.duration", seconds, buckets, about("Time from asking for a lock to the outcome."))
	i.holdTime, errs[1] = m.Float64Histogram("redlock.hold.duration", seconds, buckets, about("Time for which a lock was held."))
	i.nodeTime, errs[2] = m.Float64Histogram("redlock.node.duration", seconds, buckets, about("Time for one batch of requests to a node."))
	i.waiting, errs[3] = m.Int64UpDownCounter("redlock.waiting", metric.WithUnit("{call}"), about("Calls that are waiting for a lock."))
	i.held, errs[4] = m.Int64UpDownCounter("redlock.held", metric.WithUnit("{lock}"), about("Locks that are held."))
	i.renewals, errs[5] = m.Int64Counter("redlock.renewals", metric.WithUnit("{renewal}"), about("Attempts to renew a lock."))
	i.losses, errs[6] = m.Int64Counter("redlock.losses", metric.WithUnit("{lock}"), about("Locks that were lost."))
	i.nodeUp, errs[7] = m.Int64Gauge("redlock.node.up", about("1 if the last exchange with a node succeeded, or else 0."))
	i.reclaims, errs[8] = m.Int64Counter("redlock.reclaims", metric.WithUnit("{lock}"), about("Locks put back on a node that had forgotten them."))
	return i, errors.Join(errs[:]...)
}
