// Package docs has the tests that hold docs/protocol.md and docs/architecture.md to the
// code. They read the source, and compile none of it.
package docs
