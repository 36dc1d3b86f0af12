package transport

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/goredlock/go-redlock/internal/cluster"
	"github.com/goredlock/go-redlock/internal/reign"
)

// Config is what the endpoints of one client share.
type Config struct {
	// Timeout is how long a server may take over a batch.
	Timeout time.Duration
	// IOTimeout is how long a silent connection is kept.
	IOTimeout time.Duration
	// Prefix starts every key.
	Prefix string
	// Acks is the number of replicas that must acknowledge the commands which ask for it.
	Acks int
	// Rules are those of every node, but for their Lag.
	Rules reign.Rules
	// Owned makes Close close the clients that were given, too.
	Owned bool
}

// endpoint is an Endpoint over a go-redis client.
type endpoint struct {
	Config
	surveyor
	name   string
	client redis.UniversalClient
	cancel context.CancelFunc
	// refusedSlots is set once the node has refused a call for having keys in several slots.
	refusedSlots atomic.Bool

	mu        sync.Mutex
	histories map[int]*history    // by shard
	recalls   map[string][]recall // by process, which has an entry while a goroutine sends them
}

// singleServer is a client of one server at a time, which can lend a single connection.
type singleServer interface {
	WithTimeout(time.Duration) *redis.Client
}

// sentinelGroup is the client that Open makes of a Sentinel URL.
type sentinelGroup interface {
	singleServer
	// Primary returns the address that a majority of the Sentinels names.
	Primary(context.Context) (string, error)
}

type clusterClient interface{ Options() *redis.ClusterOptions }

// Wrap checks that clients can be independent nodes, and returns an endpoint for each.
func Wrap(clients []redis.UniversalClient, config Config) ([]Endpoint, error) {
	endpoints, listed := make([]Endpoint, len(clients)), make(map[string]int)
	for i, client := range clients {
		name, identity, err := describe(client)
		if err != nil {
			return nil, fmt.Errorf("node %d %w", i+1, err)
		}
		if first, twice := listed[identity]; twice {
			return nil, fmt.Errorf("nodes %d and %d are the same server (%s), which has only one vote", first+1, i+1, name)
		}
		listed[identity], endpoints[i] = i, newEndpoint(name, client, config)
	}
	return endpoints, nil
}

func newEndpoint(name string, client redis.UniversalClient, config Config) *endpoint {
	e := &endpoint{Config: config, name: name, client: client, histories: make(map[int]*history), recalls: make(map[string][]recall)}
	e.ioTimeout, e.clients, e.refreshWanted = config.IOTimeout, make(map[string]*redis.Client), make(chan struct{}, 1)
	e.ctx, e.cancel = context.WithCancel(context.Background())
	var first cluster.Shard
	switch c := client.(type) {
	case sentinelGroup:
		e.newClient, e.group = membersBehind(c), c.Primary
	case singleServer:
		e.newClient, e.given, first.ViaGiven = membersBehind(c), c, true
	case clusterClient:
		e.newClient, e.seeds, e.source = membersOfCluster(c.Options()), slices.Clone(c.Options().Addrs), c.Options().ClusterSlots
		first.Empty = true // it only passes on what comes before there is a map
	}
	e.Map = cluster.NewMap(first, time.Now())
	return e
}

func (e *endpoint) Name() string { return e.name }

func (e *endpoint) Primary(shard int) string {
	if e.group != nil {
		return ""
	}
	return e.Snapshot(shard).Primary
}

func (e *endpoint) KeyOn(shard int, suffix string) string {
	return e.TaggedKey(shard, e.Prefix, suffix)
}

// MixesKeys takes nothing on trust, as a proxy may send a call to the server of its first key
// and check no other. The other locks would then seem to be lost. A service that shards behind
// one address may even call itself standalone, so its refusals count too.
func (e *endpoint) MixesKeys(to *Info) bool { return to.Standalone && !e.refusedSlots.Load() }

func (e *endpoint) Discover(ctx context.Context) error {
	if !e.surveying.Load() {
		conn := e.Connect(0, nil)
		defer conn.Close()
		if _, err := conn.Exchange(ctx, nil, nil); err != nil && !errors.Is(err, ErrReplica) {
			return err
		}
	}
	if !e.surveying.Load() {
		return nil
	}
	err := e.refresh(ctx)
	if isReply(err) && !e.HasOwners() && e.Snapshot(0).ViaGiven {
		return nil // the map is denied, and this server has never sent us to another
	}
	return err
}

func (e *endpoint) Connect(shard int, gate Gate) Conn {
	if gate == nil {
		gate = openGate{}
	}
	return &conn{endpoint: e, shard: shard, history: e.historyOf(shard), gate: gate}
}

func (e *endpoint) Close() error {
	e.cancel()
	e.mu.Lock()
	for _, h := range e.histories {
		h.dropFormer()
	}
	e.mu.Unlock()
	e.retireAll()
	if e.Owned {
		return e.client.Close()
	}
	return nil
}

// describe returns a client's name for people, and a string that is equal for
// two clients that plainly are the same server.
func describe(client redis.UniversalClient) (name, identity string, err error) {
	if v := reflect.ValueOf(client); !v.IsValid() || (v.Kind() == reflect.Pointer && v.IsNil()) {
		return "", "", errors.New("is nil")
	}
	// By method, not by type, so that a caller's wrappers are recognised too.
	switch c := client.(type) {
	case interface{ Options() *redis.RingOptions }:
		return "", "", errors.New("is a Ring, which can move a key to an empty server: list its servers one by one")
	case interface{ ActiveDatabaseID() int }:
		return "", "", errors.New("is a MultiDBClient, which can switch to a database that never heard of a lock: list its databases one by one")
	case singleServer:
		return describeServer(c)
	case clusterClient:
		name = strings.TrimSpace("cluster " + strings.Join(c.Options().Addrs, ","))
		if c.Options().ClusterSlots == nil { // with it, as for Sentinel, the addresses say nothing
			return name, name, nil
		}
	default:
		return "", "", fmt.Errorf("is a %T, which lends no connection, so nothing would show which server gave a vote: "+
			"pass the *redis.Client or *redis.ClusterClient behind it", client)
	}
	return name, fmt.Sprintf("%p", client), nil
}

func describeServer(client singleServer) (name, identity string, err error) {
	if named, ok := client.(interface{ NodeName() string }); ok {
		return named.NodeName(), named.NodeName(), nil
	}
	// Every FailoverClient has this address.
	if addr := client.WithTimeout(0).Options().Addr; addr != "FailoverClient" {
		return addr, addr, nil
	}
	return "sentinel master", fmt.Sprintf("%p", client), nil
}
