package nodes

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/netip"
	"sync"

	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"
)

// Network is a private network that carries all traffic between its servers.
// Each server is also on Docker's default bridge, for its published port.
type Network struct {
	backend *Containers
	name    string

	mu   sync.Mutex
	last netip.Addr // the highest address in use
}

// NewNetwork makes a network on a subnet that no other has.
func (c *Containers) NewNetwork(ctx context.Context) (n *Network, err error) {
	const tries = 5 // another run can take the subnet that this one was about to claim
	for range tries {
		if n, err = c.claimSubnet(ctx); err == nil {
			return n, nil
		}
	}
	return nil, fmt.Errorf("making a private network: %w", err)
}

// claimSubnet makes the network twice. Docker allows fixed addresses only on a
// subnet that was asked for, so the first time serves to learn of a free one.
func (c *Containers) claimSubnet(ctx context.Context) (*Network, error) {
	name := "go-redlock-chaos-" + rand.Text()
	options := client.NetworkCreateOptions{Internal: true, Labels: map[string]string{ownerLabel: c.owner}}
	if _, err := c.docker.NetworkCreate(ctx, name, options); err != nil {
		return nil, err
	}
	trial, err := c.docker.NetworkInspect(ctx, name, client.NetworkInspectOptions{})
	if err := errors.Join(err, removeNetwork(c.docker, name)); err != nil {
		return nil, err
	}
	for _, config := range trial.Network.IPAM.Config {
		if config.Subnet.Addr().Is4() {
			gateway := config.Subnet.Addr().Next()
			options.IPAM = &network.IPAM{Config: []network.IPAMConfig{{Subnet: config.Subnet, Gateway: gateway}}}
			_, err := c.docker.NetworkCreate(ctx, name, options)
			return &Network{backend: c, name: name, last: gateway}, err
		}
	}
	return nil, errors.New("the engine chose no IPv4 subnet")
}

func (n *Network) nextAddr() netip.Addr {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.last = n.last.Next()
	return n.last
}

// Close removes the network. Close its servers first.
func (n *Network) Close() error { return removeNetwork(n.backend.docker, n.name) }

func removeNetwork(docker *testcontainers.DockerClient, name string) error {
	ctx, cancel := context.WithTimeout(context.Background(), removalTimeout)
	defer cancel()
	_, err := docker.NetworkRemove(ctx, name, client.NetworkRemoveOptions{})
	return err
}
