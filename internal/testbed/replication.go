package testbed

import (
	"context"
	"fmt"
	"net"
	"strconv"
	"strings"
)

// SyncAtOnce is the arguments that keep a primary from waiting 5 s for more replicas before it
// sends the first its data.
var SyncAtOnce = []string{"--repl-diskless-sync-delay", "0"}

// Follow makes a server a replica of the one at addr, and does not wait for the sync.
func Follow(ctx context.Context, replica Server, addr string) error {
	host, port := hostPort(addr)
	return replica.Admin().Do(ctx, "replicaof", host, port).Err()
}

// Promote makes a replica a primary, and tells no other server.
func Promote(ctx context.Context, replica Server) error {
	return replica.Admin().Do(ctx, "replicaof", "no", "one").Err()
}

// Replication is the fields of a server's INFO replication.
type Replication map[string]string

// ReplicationOf asks a server.
func ReplicationOf(ctx context.Context, s Server) (Replication, error) {
	info := s.Admin().InfoMap(ctx, "replication")
	if err := info.Err(); err != nil {
		return nil, fmt.Errorf("%s: %w", s.Announced(), err)
	}
	return info.Val()["Replication"], nil
}

// IsPrimary reports whether the server follows no other.
func (r Replication) IsPrimary() bool { return r["role"] == "master" }

// Follows reports whether the server was told to follow primary at its announced address.
func (r Replication) Follows(primary Server) bool {
	return net.JoinHostPort(r["master_host"], r["master_port"]) == primary.Announced()
}

func (r Replication) feeds(replica Server) bool {
	host, port := hostPort(replica.Announced())
	for _, value := range r {
		if strings.HasPrefix(value, "ip="+host+",port="+port+",state=online") {
			return true
		}
	}
	return false
}

// offset is how many bytes of writes the server has had, or -1 if it does not say.
func (r Replication) offset() int64 {
	offset, err := strconv.ParseInt(r["master_repl_offset"], 10, 64)
	if err != nil {
		return -1
	}
	return offset
}

// CheckInSync returns nil if each replica is linked to the primary, and has all that the
// primary had when it was called.
func CheckInSync(ctx context.Context, primary Server, replicas ...Server) error {
	source, err := ReplicationOf(ctx, primary)
	if err != nil {
		return err
	}
	return checkCopies(ctx, primary, source, source.offset(), replicas)
}

// checkCopies returns nil if each replica is linked to a primary whose state is source, and has reached an offset.
func checkCopies(ctx context.Context, primary Server, source Replication, offset int64, replicas []Server) error {
	if !source.IsPrimary() {
		return fmt.Errorf("%s is not a primary", primary.Announced())
	}
	for _, replica := range replicas {
		copied, err := ReplicationOf(ctx, replica)
		if err != nil {
			return err
		}
		linked := copied["master_link_status"] == "up" && copied["master_replid"] == source["master_replid"] && source.feeds(replica)
		if !linked || copied.offset() < offset {
			return fmt.Errorf("%s is not in sync with %s: %v", replica.Announced(), primary.Announced(), copied)
		}
	}
	return nil
}

// AwaitReplicated waits until some replicas outside a Cluster have all that their primary has now,
// and get its further writes at once.
func AwaitReplicated(ctx context.Context, primary Server, replicas ...Server) error {
	if err := awaitOffset(ctx, primary, 0, replicas); err != nil {
		return err
	}
	// The stream of writes may start a second after the link is up. A message goes down
	// that stream, and leaves no key.
	if err := primary.Admin().Publish(ctx, "testbed:replicated", "").Err(); err != nil {
		return err
	}
	source, err := ReplicationOf(ctx, primary)
	if err != nil {
		return err
	}
	return awaitOffset(ctx, primary, source.offset(), replicas)
}

func awaitOffset(ctx context.Context, primary Server, offset int64, replicas []Server) error {
	return Await(ctx, "replicas to catch up", func(ctx context.Context) error {
		source, err := ReplicationOf(ctx, primary)
		if err != nil {
			return err
		}
		return checkCopies(ctx, primary, source, offset, replicas)
	})
}
