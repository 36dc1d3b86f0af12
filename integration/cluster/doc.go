// Package cluster tests locks on real Redis Clusters: shards that stop, replicas
// that are promoted, and slots that move.
package cluster
