// Package recipes tests pacing, scheduled jobs, the decorator, the HTTP middleware
// and re-entry across processes, on real servers. The test binary is also the
// program that those processes run.
package recipes
