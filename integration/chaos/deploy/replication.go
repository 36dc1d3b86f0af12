package deploy

import (
	"context"
	"errors"
	"slices"

	"github.com/goredlock/go-redlock/integration/chaos/nodes"
)

const groupSize = 3

// retryLinksSoon makes a replica give up a silent link, or an attempt to connect
// that it began while isolated, and soon try again.
var retryLinksSoon = []string{"--repl-ping-replica-period", "1", "--repl-timeout", "2"}

// startMembers starts the servers of a replicated deployment. None follows another yet.
func (d *Deployment) startMembers(ctx context.Context, n int, role nodes.Role, args ...string) (err error) {
	d.Servers, err = startServers(n, func() (*nodes.Server, error) {
		return d.network.NewServer(ctx, role, slices.Concat(retryLinksSoon, args)...)
	})
	return err
}

// demote also drops the server's clients, as a Sentinel does, so that they look for the new primary.
func demote(ctx context.Context, s, primary *nodes.Server) error {
	if err := s.ReplicaOf(ctx, primary); err != nil {
		return err
	}
	return errors.Join(
		s.Admin().ClientKillByFilter(ctx, "type", "pubsub").Err(),
		s.Admin().ClientKillByFilter(ctx, "type", "normal").Err())
}
