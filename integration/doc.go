// Package integration tests the library from outside, on real redis-server
// processes that the tests start themselves. The tests mostly sleep, so run them
// with -parallel 8.
package integration
