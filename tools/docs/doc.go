// Package docs has the tests that hold the manual to the code: the names and tables of
// docs/protocol.md and docs/architecture.md, the Go snippets of every page, and the snippets and
// names that the released manual shows to users. That manual is read from git, so the clone
// must have the released commit.
package docs
