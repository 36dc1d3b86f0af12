// Package child runs other processes: a client program, or the test binary in another role.
package child

import (
	"fmt"
	"os"
	"os/exec"
)

const roleVar, argumentVar = "REDLOCK_CHAOS_ROLE", "REDLOCK_CHAOS_ARGUMENT"

// Command returns a command that plays a role.
func Command(role, argument string) *exec.Cmd {
	cmd := Program(os.Args[0])
	cmd.Env = append(cmd.Env, roleVar+"="+role, argumentVar+"="+argument)
	return cmd
}

// Program returns a command that ends at its first data race.
func Program(path string) *exec.Cmd {
	cmd := exec.Command(path)
	cmd.Env = append(os.Environ(), "GORACE=halt_on_error=1 atexit_sleep_ms=0")
	ownGroup(cmd)
	return cmd
}

// Play runs main and exits, if this process was started in that role.
func Play(role string, main func(argument string) error) {
	if os.Getenv(roleVar) != role {
		return
	}
	if err := main(os.Getenv(argumentVar)); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}
