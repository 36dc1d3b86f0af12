package dial

import (
	"cmp"
	"errors"
	"net/url"
	"strings"

	"github.com/redis/go-redis/v9"
)

// clusterOnly has the options that make a URL without a master_name a Cluster's.
var clusterOnly = []string{
	"addr", "max_redirects", "tls_verify_node_host", "failing_timeout_seconds",
	"read_only", "route_by_latency", "route_by_latency_tolerance", "route_randomly",
}

// cluster is a Cluster, given by some of its servers.
type cluster struct {
	options redis.ClusterOptions
	hosts   hosts
}

func parseCluster(u *url.URL) (Node, error) {
	if strings.Contains(u.RawQuery, "@") {
		return nil, errors.New("has an @ after its host: the password goes before the first host only, and " + encodeHint)
	}
	query, err := strictQuery(u)
	if err != nil {
		return nil, err
	}
	addrs, err := takeHosts(u, query)
	if err != nil {
		return nil, err
	}
	// go-redis would ignore a database in the path.
	for _, db := range append(query["db"], strings.Trim(u.Path, "/")) {
		if db != "" && db != "0" {
			return nil, errors.New("lists a Cluster's hosts, and such a URL cannot select a database: " +
				"give one address, as in redis://host:port/db, if the Cluster has several databases (a Sentinel group needs master_name=)")
		}
	}
	query.Del("db")
	u.RawQuery = query.Encode()
	o, err := readOptions(u, redis.ParseClusterURL)
	if err != nil {
		return nil, err
	}
	o.Addrs = addrs
	// These send an application's reads to replicas, whose answers about a lock may be stale.
	o.ReadOnly, o.RouteByLatency, o.RouteRandomly = false, false, false

	c := cluster{*o, hosts{listed: addrs, alias: u.Hostname()}}
	if o.TLSConfig != nil && o.TLSConfig.ServerName == "" { // tls_verify_node_host
		c.hosts.alias = ""
	}
	return c, nil
}

func (c cluster) NewClient(config Config) redis.UniversalClient {
	o := c.options
	o.TLSConfig = config.tlsFor(o.TLSConfig)
	o.Protocol, o.DialTimeout, o.PoolSize = cmp.Or(o.Protocol, protocol), cmp.Or(o.DialTimeout, dialTimeout), cmp.Or(o.PoolSize, poolSize)
	o.ReadBufferSize, o.WriteBufferSize = cmp.Or(o.ReadBufferSize, readBuffer), cmp.Or(o.WriteBufferSize, writeBuffer)
	o.MaxRetries, o.DialerRetries, o.DisableIdentity = -1, 1, true
	o.MaintNotificationsConfig = noMaintenanceNotices()
	o.Dialer = c.hosts.dialer(o.TLSConfig, o.DialTimeout)
	return redis.NewClusterClient(&o)
}
