// Package faults carries out the faults of a schedule, and notes the facts about them
// that the checker needs.
package faults

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/goredlock/go-redlock/integration/chaos/deploy"
	"github.com/goredlock/go-redlock/integration/chaos/history"
	"github.com/goredlock/go-redlock/integration/chaos/network"
	"github.com/goredlock/go-redlock/integration/chaos/nodes"
	"github.com/goredlock/go-redlock/integration/chaos/schedule"
	"github.com/goredlock/go-redlock/integration/chaos/worker"
	"github.com/goredlock/go-redlock/internal/testbed"
)

const (
	// Patience is how long a run waits for what should take a TTL or two.
	Patience = 30 * time.Second
	// Rows is how many sets of links a mesh needs: for the workers, and for an ambush's guests.
	Rows = schedule.Workers + 6
)

// Target is all that faults act on. Its methods are called one at a time.
type Target struct {
	*deploy.Deployment
	Clock    history.Clock
	Mesh     *network.Mesh // to the servers, and then to the Sentinels
	Recorder *history.Recorder
	Workers  []*worker.Process

	// Program is what the workers run.
	Program string
	// Config is what all workers have in common.
	Config worker.Config
	// Fail ends the run.
	Fail func(error)

	Lapses []history.Lapse
	Cuts   []history.Cut
	// Lives is as in a history.
	Lives map[string]time.Duration

	started    int // workers so far
	guestNames []string
	failovers  failovers
	cutSince   map[[2]int]history.Time // by worker and server
}

// All returns the servers and then the Sentinels.
func (t *Target) All() []*nodes.Server { return slices.Concat(t.Servers, t.Sentinels) }

// StartWorker starts a process on a row of links. edit, if not nil, changes its configuration.
func (t *Target) StartWorker(ctx context.Context, row int, edit func(*worker.Config)) (*worker.Process, error) {
	t.started++
	config, links := t.Config, t.Mesh.Addrs(row)
	config.Client.ID, config.Client.Worker = fmt.Sprintf("w%d.%d", row, t.started), row
	config.Links = map[string]string{}
	for i, server := range t.All() {
		config.Links[server.Announced()] = links[i]
	}
	switch t.Kind {
	case deploy.Masters:
		config.Masters, config.Client.Nodes = links, upTo(len(links))
	case deploy.Single, deploy.Endpoint:
		config.Masters = []string{t.Mesh.Address(row)}
	case deploy.Sentinel:
		t.Mesh.Translate(row, upTo(len(links))[len(t.Servers):], config.Links)
		config.Sentinels, config.GroupName = links[len(t.Servers):], deploy.GroupName
	case deploy.Cluster:
		config.Cluster = announced(t.Servers)
	}
	if edit != nil {
		edit(&config)
	}
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	return worker.Start(ctx, t.Program, config, t.Recorder, t.Fail)
}

func announced(servers []*nodes.Server) (addrs []string) {
	for _, s := range servers {
		addrs = append(addrs, s.Announced())
	}
	return addrs
}

// setLinks puts a worker's links in a condition, and notes for how long they block.
func (t *Target) setLinks(row int, servers []int, c testbed.Condition) {
	began := t.Clock.Now()
	t.Mesh.Set(row, servers, c)
	if t.cutSince == nil {
		t.cutSince = map[[2]int]history.Time{}
	}
	for _, server := range servers {
		link := [2]int{row, server}
		if since, wasCut := t.cutSince[link]; wasCut {
			t.Cuts = append(t.Cuts, history.Cut{Span: history.Span{From: since, To: t.Clock.Now()}, Worker: row, Server: server})
			delete(t.cutSince, link)
		}
		if c.Blocks() {
			t.cutSince[link] = began
		}
	}
}

// moveAddress leads the new connections of all workers but some to a server.
func (t *Target) moveAddress(server int, lagging ...int) {
	for _, row := range except(upTo(Rows), lagging...) {
		t.Mesh.Point(row, server)
	}
}

// ClearLinks heals every link.
func (t *Target) ClearLinks() {
	for row := range Rows {
		t.setLinks(row, upTo(len(t.All())), testbed.Condition{})
	}
}

type action = func(*nodes.Server, context.Context) error

// each acts on several servers at once.
func (t *Target) each(ctx context.Context, servers []int, act action) error {
	var group errgroup.Group
	for _, n := range servers {
		group.Go(func() error { return act(t.All()[n], ctx) })
	}
	return group.Wait()
}

func upTo(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

func except(all []int, some ...int) []int {
	return slices.DeleteFunc(slices.Clone(all), func(n int) bool { return slices.Contains(some, n) })
}
