package main

import (
	"strings"
	"unicode"

	"github.com/spf13/cobra"
)

// oneName accepts the arguments of a command that takes a lock's name.
func oneName(_ *cobra.Command, args []string) error {
	switch {
	case len(args) == 0:
		return usagef("the lock's name is missing")
	case len(args) > 1:
		return usagef("there are %d arguments, and only the lock's name is expected", len(args))
	}
	return checkName(args[0])
}

func checkName(name string) error {
	// "--nodes A B" would make B a name, and so print its password and store it on A.
	if nodeWithPassword.MatchString(name) {
		return usagef("the name looks like a node's URL: put commas between nodes, not spaces")
	}
	return checkKeyPart("the name", name)
}

// checkKeyPart refuses a name or a prefix that looks like another, as one that was read from
// a file often does. To trim it would not be safe: other programs may use it as it is.
func checkKeyPart(what, text string) error {
	if strings.ContainsAny(text, "\r\n\ufeff") || strings.TrimFunc(text, isInvisible) != text {
		return usagef("%s cannot be %s: remove the line break, byte-order mark or blank at its edge, which would make it another lock",
			what, echo(text))
	}
	return nil
}

// checkPrefixVariable also refuses quotes, which some readers of a file of variables remove and others keep.
func checkPrefixVariable(variable, value string) error {
	if last := len(value) - 1; last > 0 && value[0] == value[last] && (value[0] == '"' || value[0] == '\'') {
		return usagef("%s cannot be %s: remove the quotes, or give --prefix if they are part of the key", variable, echo(value))
	}
	return checkKeyPart(variable, value)
}

func isInvisible(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }
