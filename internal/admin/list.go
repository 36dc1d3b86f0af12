package admin

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/goredlock/go-redlock/internal/errs"
	"github.com/goredlock/go-redlock/internal/format"
	"github.com/goredlock/go-redlock/quorum"
)

// List returns the sorted names of our locks that start with prefix. It reads a
// majority, as one of those nodes has every lock that is held.
func (c Client) List(ctx context.Context, prefix string) ([]string, error) {
	if c.Nodes.Closed() {
		return nil, errs.ErrClosed
	}
	type result struct {
		node int
		keys []string
		err  error
	}
	scanning, cancel := context.WithCancel(ctx)
	defer cancel()
	nodes := c.Nodes.Nodes
	results, outcomes := make(chan result, len(nodes)), make([]quorum.Outcome, len(nodes))
	for i, n := range nodes {
		outcomes[i].Node = n.Name()
		go func() {
			keys, err := n.Scan(scanning, c.Prefix+prefix, format.Prefix)
			results <- result{i, keys, err}
		}()
	}
	var names []string
	tally := quorum.Tally{Pending: len(nodes)}
	for tally.Grant() == quorum.Pending {
		select {
		case r := <-results:
			tally.Pending--
			if r.err != nil {
				tally.Unknown++
				outcomes[r.node].Vote, outcomes[r.node].Err = quorum.Unknown, r.err
				continue
			}
			tally.Yes++
			outcomes[r.node].Vote = quorum.Yes
			for _, key := range r.keys {
				names = append(names, strings.TrimPrefix(key, c.Prefix))
			}
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	if tally.Grant() != quorum.Yes {
		return nil, errs.WithContext(ctx, fmt.Errorf("%w (%w)", errs.ErrNoQuorum, &quorum.Error{Nodes: outcomes}))
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}
