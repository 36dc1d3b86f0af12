// Package nodes runs the Redis servers of a chaos run, in containers or as processes.
package nodes

import "context"

// Node is a server that keeps its loopback address through restarts. It saves
// nothing unless it is sent SAVE.
type Node interface {
	Addr() string
	// Kill ends it without warning.
	Kill(context.Context) error
	// Start brings it back after Kill, with its snapshot if it has one. It may
	// return before the server answers.
	Start(context.Context) error
	Pause(context.Context) error
	Resume(context.Context) error
	// DropSnapshot makes the next start an empty one.
	DropSnapshot(context.Context) error
	// Close removes it, whatever its state.
	Close() error
}

// Backend makes nodes.
type Backend interface {
	// NewNode starts a node. It may return before the server answers.
	NewNode(context.Context) (Node, error)
	// String says what the nodes are.
	String() string
	Close() error
}

const snapshotFile = "dump.rdb"

// replicateInMemory makes a full sync begin at once, and leave no snapshot for the
// next start to load.
var replicateInMemory = []string{"--repl-diskless-sync", "yes", "--repl-diskless-sync-delay", "0", "--repl-diskless-load", "swapdb"}
