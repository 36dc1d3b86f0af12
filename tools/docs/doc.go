// Package docs has the tests that hold the manual to the code: the names and tables of
// docs/protocol.md and docs/architecture.md, and the Go snippets of every page.
package docs
