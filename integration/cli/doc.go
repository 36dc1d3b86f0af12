// Package cli tests the redlock command as real processes, on real servers.
package cli
