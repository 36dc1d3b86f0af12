// Package load has the tests that are too heavy or too long for CI: floods, crowds,
// 100,000 locks and a starved process. They are behind the build tag load, and
// make load runs them one at a time.
//
// They compare counts, or two costs from the same run, and never assert a speed.
package load
