// Package scripts holds what a node is asked to do: one Lua file for each thing,
// with a typed call and a typed reply. Names and values reach Lua only as
// arguments. Every call can be repeated without harm.
//
// A call touches one node. It is package redlock that makes a lock of them.
package scripts

import (
	"crypto/sha1"
	"embed"
	"encoding/hex"
	"strings"
)

//go:embed *.lua
var files embed.FS

// Call is a script with its keys and arguments.
type Call interface {
	// Command returns the EVALSHA command for the call or, with source, the EVAL.
	Command(source bool) []any
}

type script struct {
	// Boxed once, as go-redis takes arguments as interface values.
	source, hash any
}

// load joins Lua files into one script.
func load(names ...string) *script {
	var source strings.Builder
	for _, name := range names {
		text, err := files.ReadFile(name + ".lua")
		if err != nil {
			panic(err) // embedded, so a slip that any test shows
		}
		source.Write(text)
	}
	hash := sha1.Sum([]byte(source.String())) // as Redis names a script
	return &script{source.String(), hex.EncodeToString(hash[:])}
}

// command starts a command that has room for its keys and args.
func (s *script) command(source bool, keys, args int) []any {
	command := make([]any, 0, 3+keys+args)
	if source {
		return append(command, "eval", s.source, keys)
	}
	return append(command, "evalsha", s.hash, keys)
}

// holdKeys returns the kinds of side key that hold.lua expects, and then any others.
func holdKeys(others ...string) []string { return append([]string{"line", "holders"}, others...) }

// onLock makes a command whose keys are one lock and its side keys of the given kinds.
func (s *script) onLock(source bool, key string, kinds []string, args ...any) []any {
	command := append(s.command(source, 1+len(kinds), len(args)), key)
	for _, kind := range kinds {
		command = append(command, sideKey(key, kind))
	}
	return append(command, args...)
}

// onLocks starts a command whose keys are n locks and then, for each kind in turn,
// their side keys. It passes pointers, as each string would cost an allocation to
// become an interface value.
func (s *script) onLocks(source bool, n, args int, key func(int) *string, kinds ...string) []any {
	command, size := s.command(source, n*(1+len(kinds)), args), 0
	for i := range n {
		command = append(command, key(i))
		for _, kind := range kinds {
			size += sideKeySize(*key(i), kind)
		}
	}
	var buffer strings.Builder
	buffer.Grow(size)
	sides := make([]string, n*len(kinds))
	for i := range sides {
		sides[i] = writeSideKey(&buffer, *key(i % n), kinds[i/n])
		command = append(command, &sides[i])
	}
	return command
}
