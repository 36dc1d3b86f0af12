package main

import (
	"errors"
	"slices"
	"strings"

	"github.com/goredlock/go-redlock/redlock"
)

// restartRule is the value of --restart-rule.
type restartRule redlock.RestartRule

var restartRules = []string{redlock.RestartDefault: "default", redlock.RestartStrict: "strict", redlock.RestartOff: "off"}

func (r *restartRule) Set(text string) error {
	rule := slices.Index(restartRules, strings.ToLower(strings.TrimSpace(text)))
	if rule < 0 {
		return errors.New("it takes default, strict or off")
	}
	*r = restartRule(rule)
	return nil
}

func (r *restartRule) String() string { return restartRules[*r] }

func (*restartRule) Type() string { return "rule" }
