package main

import (
	"os"

	"github.com/goredlock/go-redlock/internal/redisproc"
	"github.com/goredlock/go-redlock/redlock/redlocktest"
)

const nodeCount = 5

// nodeSet is the servers that the demo locks on, and kills.
type nodeSet struct {
	kind  string
	addrs []string
	kill  func(i int) error
	close func()
}

func startNodes() (nodeSet, error) {
	// A REDIS_SERVER that does not work is a mistake to report.
	if _, err := redisproc.Binary(); err != nil && os.Getenv("REDIS_SERVER") == "" {
		return startInProcess()
	}
	return startServers()
}

func startServers() (nodeSet, error) {
	servers, err := redisproc.StartYoungN(nodeCount)
	if err != nil {
		return nodeSet{}, err
	}
	set := nodeSet{
		kind: "real redis-server processes",
		kill: func(i int) error { return servers[i].Kill() },
		close: func() {
			for _, s := range servers {
				s.Close()
			}
		},
	}
	for _, s := range servers {
		set.addrs = append(set.addrs, s.Addr())
	}
	return set, nil
}

func startInProcess() (nodeSet, error) {
	nodes, err := redlocktest.Listen(nodeCount)
	if err != nil {
		return nodeSet{}, err
	}
	return nodeSet{
		kind:  "in-process nodes (there is no redis-server on PATH)",
		addrs: nodes.Addrs(),
		kill:  func(i int) error { nodes.Stop(i); return nil },
		close: nodes.Close,
	}, nil
}
