// Package released tests today's code against the released commit's own code: a program
// written for the release still works, and clients of both versions can share a lock.
//
// One driver program, in testdata, is built against each version. The tests run both as
// child processes on the same servers, so that either can be killed. They need git, and a
// clone that has the released commit.
package released
