// Package records tests, on real servers and with default options, what must outlive the horizon:
// finished ticks, minimum holds, spent handles and the use of rate limits.
package records
