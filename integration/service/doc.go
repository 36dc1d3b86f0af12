// Package service tests a small fleet that uses a rate limit, a scheduled job and a leader
// together, as separate processes on real servers.
package service
