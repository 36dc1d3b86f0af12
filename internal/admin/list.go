package admin

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/goredlock/go-redlock/internal/errs"
	"github.com/goredlock/go-redlock/internal/format"
	"github.com/goredlock/go-redlock/internal/transport"
	"github.com/goredlock/go-redlock/quorum"
)

// List returns the sorted names of our locks that start with prefix.
func (c Client) List(ctx context.Context, prefix string) ([]string, error) {
	return c.Scan(ctx, transport.Match{Prefix: prefix, ValuePrefix: format.Prefix})
}

// Scan returns the keys that match after the client's prefix, sorted and without that prefix. It reads
// a majority, as one of those nodes has every key that a majority has.
func (c Client) Scan(ctx context.Context, match transport.Match) ([]string, error) {
	match.Prefix = c.Prefix + match.Prefix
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
			keys, err := n.Scan(scanning, match)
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
