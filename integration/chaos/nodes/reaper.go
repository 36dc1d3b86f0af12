package nodes

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"

	"github.com/moby/moby/client"

	"github.com/goredlock/go-redlock/integration/chaos/child"
)

// ReaperRole is the [child] role whose main function is [Reap].
const ReaperRole = "reaper"

const ownerLabel = "go-redlock.chaos"

// reaper is a process that removes a run's containers and networks when its input
// closes, which it does however the run ends.
type reaper struct {
	cmd    *exec.Cmd
	input  io.Closer
	output strings.Builder
}

func startReaper(owner string) (r *reaper, err error) {
	r = &reaper{cmd: child.Command(ReaperRole, owner)}
	r.cmd.Stderr = &r.output
	if r.input, err = r.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	return r, r.cmd.Start()
}

func (r *reaper) finish() error {
	if err := errors.Join(r.input.Close(), r.cmd.Wait()); err != nil {
		return fmt.Errorf("reaper: %w: %s", err, &r.output)
	}
	return nil
}

// Reap waits for the end of standard input, and removes the owner's containers
// and networks.
func Reap(owner string) error {
	signal.Ignore(syscall.SIGPIPE)       // or a line of log would end it once its parent has died
	_, _ = io.Copy(io.Discard, os.Stdin) // an error ends the wait just as well
	ctx, cancel := context.WithTimeout(context.Background(), removalTimeout)
	defer cancel()
	docker, err := connect(ctx)
	if err != nil {
		return err
	}
	owned := client.Filters{}.Add("label", ownerLabel+"="+owner)
	left, err := docker.ContainerList(ctx, client.ContainerListOptions{All: true, Filters: owned})
	for _, c := range left.Items {
		err = errors.Join(err, remove(docker, c.ID))
	}
	networks, listErr := docker.NetworkList(ctx, client.NetworkListOptions{Filters: owned})
	for _, n := range networks.Items {
		err = errors.Join(err, removeNetwork(docker, n.ID))
	}
	return errors.Join(err, listErr)
}
