package nodes

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"
)

// Role is what a server on a [Network] is.
type Role int

// The roles.
const (
	GroupMember Role = iota // a primary or replica outside a Cluster
	ClusterMember
	Sentinel
)

// configFile is rewritten by the server, so that a restart keeps it in its place.
const configFile = "/data/redis.conf"

// peer is a container with a fixed address on a private network.
type peer struct {
	*boxed
	role    Role
	network string
	ip      netip.Addr

	readers    sync.WaitGroup // of its log
	mu         sync.Mutex
	promotions []time.Time
}

// NewServer starts a server on the network, and waits until it answers. The
// args are added to its command line.
func (n *Network) NewServer(ctx context.Context, role Role, args ...string) (*Server, error) {
	p := &peer{role: role, network: n.name, ip: n.nextAddr()}
	settings := fmt.Sprintf("port %s\ndir /data\nprotected-mode no\n%s\n", innerPort, p.roleSettings())
	if role == Sentinel {
		args = slices.Concat([]string{configFile, "--sentinel"}, args)
	} else {
		args = slices.Concat([]string{configFile, "--save", ""}, replicateInMemory, args)
	}
	var err error
	p.boxed, err = n.backend.run(ctx, testcontainers.WithNoStart(), testcontainers.WithEntrypoint("redis-server"), testcontainers.WithCmd(args...))
	if err != nil {
		return nil, err
	}
	err = errors.Join(p.box.CopyToContainer(ctx, []byte(settings), configFile, 0o644), p.connect(ctx))
	if err == nil {
		err = p.Start(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return serve(ctx, p)
}

// roleSettings make the server name itself by its private address only.
func (p *peer) roleSettings() string {
	switch p.role {
	case Sentinel:
		return fmt.Sprintf("sentinel announce-ip %s", p.ip)
	case ClusterMember:
		return fmt.Sprintf("cluster-announce-ip %[1]s\nreplica-announce-ip %[1]s", p.ip)
	default:
		return fmt.Sprintf("replica-announce-ip %s", p.ip)
	}
}

func (p *peer) connect(ctx context.Context) error {
	_, err := p.docker.NetworkConnect(ctx, p.network, client.NetworkConnectOptions{
		Container:      p.box.ID,
		EndpointConfig: &network.EndpointSettings{IPAMConfig: &network.EndpointIPAMConfig{IPv4Address: p.ip}},
	})
	return err
}

func (p *peer) disconnect(ctx context.Context) error {
	_, err := p.docker.NetworkDisconnect(ctx, p.network, client.NetworkDisconnectOptions{Container: p.box.ID})
	return err
}

// promotionLine is what a server logs on REPLICAOF NO ONE, or when a Cluster elects it.
var promotionLine = regexp.MustCompile(`(MASTER|PRIMARY) MODE enabled|Failover election won`)

// Start also reads the log until the server ends. Redis keeps no count of
// promotions, and polling could miss one.
func (p *peer) Start(ctx context.Context) error {
	log, err := p.docker.ContainerAttach(ctx, p.box.ID, client.ContainerAttachOptions{Stream: true, Stdout: true})
	if err != nil {
		return err
	}
	if err := p.boxed.Start(ctx); err != nil {
		log.Close()
		return err
	}
	p.readers.Go(func() {
		defer log.Close()
		for lines := bufio.NewScanner(log.Reader); lines.Scan(); {
			if promotionLine.Match(lines.Bytes()) {
				p.mu.Lock()
				p.promotions = append(p.promotions, time.Now())
				p.mu.Unlock()
			}
		}
	})
	return nil
}

func (p *peer) Close() error {
	if err := p.boxed.Close(); err != nil {
		return err
	}
	p.readers.Wait()
	return nil
}
