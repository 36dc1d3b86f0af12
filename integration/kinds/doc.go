// Package kinds tests shared locks, permits, several names, elections, hand-over
// and the operator calls on real servers.
package kinds
