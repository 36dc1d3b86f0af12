// Package released tests today's code against the own code of earlier versions. A program
// written for the last release, commit fad191e, still works, and its clients can share every
// kind of lock with today's. Of the oldest, commit e123839, the tests show only that its
// clients and today's exclude each other, and that what it stores is still read.
//
// One driver program, in testdata, is built against each version. The tests run them as
// child processes on the same servers, so that any can be killed. They need git, and a
// clone that has those commits.
package released
