package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// call runs a command line that must end before any node is asked.
func call(t *testing.T, line string) (code int, output string) {
	var out strings.Builder
	return execute(t.Context(), strings.Fields(line), &out, &out), out.String()
}

// withNodes names a socket that does not exist, in a folder of the test's own.
func withNodes(t *testing.T, credentials string) {
	for _, variable := range fromEnvironment {
		t.Setenv(variable, "")
	}
	t.Setenv("REDLOCK_NODES", "unix://"+credentials+t.TempDir()+"/none")
}

func TestWrongUsageNamesItsCause(t *testing.T) {
	withNodes(t, "")
	for line, cause := range map[string]string{
		"stats a":                                "did you mean status?",
		"help nothing":                           "unknown command",
		"run":                                    "name is missing",
		"run -- go":                              "name is missing",
		"run a":                                  "command is missing",
		"run a --":                               "command is missing",
		"run a b -- go":                          "2 arguments",
		"run a ls":                               "put -- between",
		"run a ls -l":                            "put -- between",
		"run a df -h":                            "put -- between",
		"run a tail -w x":                        "put -- between",
		"run a -c ls":                            "sh -c",
		"run --ttl 30 a -- go":                   "needs a unit, such as 30s",
		"run --ttl":                              "needs a value",
		"run -ttl 3s a -- go":                    "two dashes",
		"run --ttl 1ms a -- go":                  "at least 10ms",
		"run -E 256 a -- go":                     "0 to 255",
		"run -E x a -- go":                       "whole number",
		"run -x -s a -- go":                      "cannot go with",
		"run -s --permits 2 a -- go":             "shared and have permits",
		"run --permits 0 a -- go":                "from 1 to 1000",
		"run --once-per 8d a -- go":              "1s to 7d",
		"run --once-per 0 a -- go":               "1s to 7d",
		"run --once-per 1d -s a -- go":           "cannot be shared",
		"run --time-zone UTC a -- go":            "needs --cron or --once-per",
		"run --once-per 1d --time-zone X a -- x": "Europe/Paris",
		"run --stand-by a -- go":                 "need --cron or --once-per",
		"run --max-attempts 2 a -- go":           "need --cron or --once-per",
		"run --once-per 1d --stand-by -n a -- x": "cannot go with",
		"run --standby a -- go":                  "unknown flag",
		"run --timezone UTC a -- go":             "unknown flag",
		"__guard":                                "unknown command",
		"completion bash a":                      "unknown command",
		"rerun":                                  "name is missing",
		"rerun --tick noon a":                    "write it like",
		"run --cron @daily --once-per 1d a -- x": "cannot go with",
		"run --cron daily a -- x":                "like @daily",
		"jobs --succeeded-within 25 a":           "needs a unit",
		"jobs --succeeded-within 0 a":            "more than 0",
		"jobs --nodes= --last -1 a":              "negative",
		"status":                                 "name is missing",
		"status a~redlock":                       "reserved",
		"status --nodes= a":                      "no nodes",
		"status --tls-ca none.pem a":             `--tls-ca: "none.pem"`,
		"status --tls-ca main.go a":              "no PEM certificate",
		"status --tls-key main.go a":             "go together",
		"status --replica-acks all a":            "whole number",
		"status --replica-acks -1 a":             "replica",
		"release --nodes= a":                     "needs --force",
		"release --force --id= a":                "--id is empty",
		"doctor a":                               "no arguments",
	} {
		code, output := call(t, line)
		assert.Equal(t, exitUsage, code, line)
		assert.Contains(t, output, cause, line)
	}
}

func TestABadVariableIsNamedAndNotRepeated(t *testing.T) {
	withNodes(t, "")
	t.Setenv("REDLOCK_REPLICA_ACKS", "redis://:hunter2@a:1")
	code, output := call(t, "status a")
	assert.Equal(t, exitUsage, code)
	assert.Regexp(t, "REDLOCK_REPLICA_ACKS cannot be .* whole number", output)
	assert.NotContains(t, output, "hunter2")
}

func TestNoOutputHasAPassword(t *testing.T) {
	withNodes(t, ":hunter2@")
	url := "unix://:hunter2@" + t.TempDir() + "/none"
	for _, line := range []string{
		"--help", "run --help", "status --nodes URL --help", "URL", "help URL", "completion bash URL",
		"status -nodes=URL a", "status --node=URL a", "status ---nodes=URL", "status --nodesURL", "status --json=URL a",
		"status --nodes URL URL", "list URL", "jobs a URL", "jobs --succeeded-within URL a", "doctor URL", "status --nodes URL%zz a", "status --tls-ca URL a",
		"status --tls-cert URL --tls-key URL a", "run --ttl URL a -- go", "run -E URL a -- go", "run a -- URL",
		"run --once-per 1d --time-zone URL a -- go",
	} {
		_, output := call(t, strings.ReplaceAll(line, "URL", url))
		assert.NotEmpty(t, output, line)
		assert.NotContains(t, output, "hunter2", line)
	}
}
