// Package admin is what an operator can ask of the nodes without taking a lock:
// a list, a forced release, and a health check.
package admin

import "github.com/goredlock/go-redlock/internal/node"

// Client is the nodes, and the prefix that makes a key of a name.
type Client struct {
	Nodes  *node.Set
	Prefix string
}
