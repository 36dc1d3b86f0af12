// Package testbed arranges running Redis servers as a primary with replicas, a Sentinel group or a
// Cluster, and has a TCP proxy that slows or breaks the link to one. The integration tests, chaos
// and the benchmarks share it, and no product code may import it. It needs Redis 7.0 or later.
package testbed

import (
	"net"

	"github.com/redis/go-redis/v9"
)

// Server is a running Redis server, in a process or in a container.
type Server interface {
	// Admin returns a client that may run any command, and that no fault of a link affects.
	Admin() *redis.Client
	// Announced returns the host:port at which other servers reach it.
	Announced() string
}

// NewServer returns the Server that admin is connected to.
func NewServer(admin *redis.Client, announced string) Server { return plainServer{admin, announced} }

type plainServer struct {
	admin     *redis.Client
	announced string
}

func (s plainServer) Admin() *redis.Client { return s.admin }
func (s plainServer) Announced() string    { return s.announced }

// Shard is a primary and its replicas, as indexes in a list of servers.
type Shard struct {
	Primary  int
	Replicas []int
	Slots    []SlotRange // only in a Cluster
}

// Pick returns the servers that have some indexes.
func Pick[S Server](servers []S, indexes ...int) []Server {
	picked := make([]Server, len(indexes))
	for i, index := range indexes {
		picked[i] = servers[index]
	}
	return picked
}

// Servers converts a list of some type of server.
func Servers[S Server](servers []S) []Server {
	converted := make([]Server, len(servers))
	for i, s := range servers {
		converted[i] = s
	}
	return converted
}

// hostPort leaves a malformed address for the server to refuse.
func hostPort(addr string) (host, port string) {
	host, port, _ = net.SplitHostPort(addr)
	return host, port
}
