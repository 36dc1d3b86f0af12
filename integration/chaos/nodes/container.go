package nodes

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log"
	"net/netip"
	"os"
	"time"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"

	"github.com/goredlock/go-redlock/internal/redisproc"
)

// ErrNoDocker is returned by [NewContainers] when no engine answers.
var ErrNoDocker = errors.New("no Docker engine answers")

const (
	innerPort      = "6379"
	redisPort      = innerPort + "/tcp"
	removalTimeout = time.Minute
	// emptySnapshot is an RDB file with no keys and no checksum.
	emptySnapshot = "REDIS0006\xff\x00\x00\x00\x00\x00\x00\x00\x00"
)

// kernelSettings hold inside each container. They are there for [Server.Isolate].
var kernelSettings = map[string]string{
	// A connection that an isolated server began has its address on the default
	// bridge. If it were accepted later, the next isolation would not cut it.
	"net.ipv4.conf.all.rp_filter":     "1",
	"net.ipv4.conf.default.rp_filter": "1",
	// Give up a cut connection after 3 s. TCP's waits double, so one that was kept
	// could stay silent after Rejoin for as long again as it was cut.
	"net.ipv4.tcp_retries2": "3",
}

// Containers is the backend that runs each node in a container.
type Containers struct {
	docker *testcontainers.DockerClient
	image  string
	owner  string // labels this backend's containers and networks
	reaper *reaper
}

// NewContainers finds a Docker engine, and pulls or builds the image.
func NewContainers(ctx context.Context) (*Containers, error) {
	// Ryuk's image may be out of reach, so the reaper does its job.
	if err := os.Setenv("TESTCONTAINERS_RYUK_DISABLED", "true"); err != nil {
		return nil, err
	}
	docker, err := connect(ctx)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoDocker, err)
	}
	c := &Containers{docker: docker, owner: rand.Text()}
	if c.image, err = findImage(ctx, docker, os.Getenv("REDIS_IMAGE")); err == nil {
		c.reaper, err = startReaper(c.owner)
	}
	if err != nil {
		return nil, errors.Join(err, docker.Close())
	}
	return c, nil
}

func connect(ctx context.Context) (docker *testcontainers.DockerClient, err error) {
	defer func() {
		if cause := recover(); cause != nil { // how testcontainers reports that it found no host
			err = fmt.Errorf("%v", cause)
		}
	}()
	if docker, err = testcontainers.NewDockerClientWithOpts(ctx); err != nil {
		return nil, err
	}
	if _, err = docker.Ping(ctx, client.PingOptions{}); err != nil {
		return nil, errors.Join(err, docker.Close())
	}
	return docker, nil
}

func (c *Containers) String() string { return "containers of " + c.image }

// Close removes any container or network that is left.
func (c *Containers) Close() error { return errors.Join(c.reaper.finish(), c.docker.Close()) }

// NewNode implements [Backend].
func (c *Containers) NewNode(ctx context.Context) (Node, error) {
	args := []string{"redis-server", "--dir", "/data", "--save", "", "--protected-mode", "no"}
	n, err := c.run(ctx, testcontainers.WithCmd(append(args, replicateInMemory...)...))
	if err != nil {
		return nil, err
	}
	return n, nil
}

// run makes a container whose port is published on loopback.
func (c *Containers) run(ctx context.Context, options ...testcontainers.ContainerCustomizer) (*boxed, error) {
	// A port that Docker chose would change with each start.
	port, err := redisproc.ReservePort()
	if err != nil {
		return nil, err
	}
	n := &boxed{docker: c.docker, port: port}
	n.box, err = testcontainers.Run(ctx, c.image, append(options,
		testcontainers.WithLabels(map[string]string{ownerLabel: c.owner}),
		testcontainers.WithLogger(log.New(io.Discard, "", 0)),
		testcontainers.WithExposedPorts(redisPort),
		testcontainers.WithHostConfigModifier(func(host *container.HostConfig) {
			host.Sysctls = kernelSettings
			host.PortBindings = network.PortMap{
				network.MustParsePort(redisPort): {{HostIP: netip.MustParseAddr("127.0.0.1"), HostPort: port.String()}},
			}
		}))...)
	if err != nil {
		return nil, errors.Join(err, n.Close())
	}
	return n, nil
}

type boxed struct {
	docker *testcontainers.DockerClient
	box    *testcontainers.DockerContainer
	port   *redisproc.Port
}

func (n *boxed) Addr() string { return n.port.Addr() }

func (n *boxed) Kill(ctx context.Context) error {
	if _, err := n.docker.ContainerKill(ctx, n.box.ID, client.ContainerKillOptions{}); err != nil {
		return err
	}
	// Starting a container that the engine still takes to be running does nothing.
	wait := n.docker.ContainerWait(ctx, n.box.ID, client.ContainerWaitOptions{Condition: container.WaitConditionNotRunning})
	select {
	case <-wait.Result:
		return nil
	case err := <-wait.Error:
		return err
	}
}

func (n *boxed) Start(ctx context.Context) error {
	_, err := n.docker.ContainerStart(ctx, n.box.ID, client.ContainerStartOptions{})
	return err
}

func (n *boxed) Pause(ctx context.Context) error {
	_, err := n.docker.ContainerPause(ctx, n.box.ID, client.ContainerPauseOptions{})
	return err
}

func (n *boxed) Resume(ctx context.Context) error {
	_, err := n.docker.ContainerUnpause(ctx, n.box.ID, client.ContainerUnpauseOptions{})
	return err
}

// DropSnapshot overwrites the file, as the image may have no tool to delete it.
func (n *boxed) DropSnapshot(ctx context.Context) error {
	return n.box.CopyToContainer(ctx, []byte(emptySnapshot), "/data/"+snapshotFile, 0o644)
}

func (n *boxed) Close() error {
	defer n.port.Release()
	if n.box == nil {
		return nil
	}
	return remove(n.docker, n.box.ID)
}

func remove(docker *testcontainers.DockerClient, id string) error {
	ctx, cancel := context.WithTimeout(context.Background(), removalTimeout)
	defer cancel()
	_, err := docker.ContainerRemove(ctx, id, client.ContainerRemoveOptions{Force: true, RemoveVolumes: true})
	return err
}
