// Package addresses tests, on real servers, each kind of address that Open and the
// command take, and credentials that change while a lock is held.
package addresses
