package rig

import (
	"slices"
	"strings"
)

// Service is how a hosted service, a proxy or a compatible server differs from Redis, as far as
// its documentation, its source or published replies show. What is not known is left as in Redis.
// A [Front] imitates it only outside scripts: inside one, INFO is the real server's.
type Service struct {
	Name string
	Info InfoShape
	// Refuses has the error reply to each command that it lacks. A command is given by its
	// first words, in lower case.
	Refuses map[string]string
	// OneSlot is set if a script's keys must all be in one slot.
	OneSlot bool
	// Args gives a real server the service's default settings.
	Args []string
}

// InfoShape is how a reply to INFO differs from that of Redis.
type InfoShape struct {
	// Only has the sections that lose every field but those listed. With none listed, a section is left out.
	Only map[string][]string
	// Without has the fields that are left out.
	Without []string
	// Fixed has the fields whose value is always the same.
	Fixed map[string]string
}

// The services whose INFO is known.
var (
	AzureCache = Service{
		Name: "Azure Cache",
		Info: InfoShape{Only: map[string][]string{"Replication": {"role"}}},
		Args: evicting,
	}
	RedisSoftware = Service{
		Name:    "Redis Software",
		Info:    InfoShape{Without: []string{"master_replid", "master_replid2"}},
		Refuses: lacks("asking"),
		OneSlot: true,
		Args:    evicting,
	}
	ElastiCacheServerless = Service{
		Name: "ElastiCache Serverless",
		Info: InfoShape{
			Without: []string{"uptime_in_seconds", "uptime_in_days", "master_replid", "master_replid2", "evicted_keys"},
			Fixed:   map[string]string{"run_id": "0"},
		},
		Refuses: lacks("wait", "client list"),
		OneSlot: true,
		Args:    evicting,
	}
	Dragonfly = Service{
		Name: "Dragonfly",
		Info: InfoShape{Without: []string{"run_id", "master_replid2"}},
	}
	KeyDBActiveReplica = Service{
		Name: "KeyDB active replica",
		Info: InfoShape{Fixed: map[string]string{"role": "active-replica"}},
	}
	Kvrocks = Service{
		Name:    "Kvrocks",
		Info:    InfoShape{Without: []string{"run_id", "master_replid", "master_replid2", "evicted_keys", "maxmemory", "maxmemory_policy"}},
		Refuses: lacks("wait"),
	}
	Garnet = Service{
		Name:    "Garnet",
		Info:    InfoShape{Without: []string{"evicted_keys", "maxmemory", "maxmemory_policy"}},
		Refuses: lacks("wait"),
	}
	// Envoy calls itself a Cluster, whatever is behind it.
	Envoy = Service{
		Name: "Envoy",
		Info: InfoShape{
			Only:  map[string][]string{"Replication": nil},
			Fixed: map[string]string{"redis_mode": "cluster", "server_mode": "cluster", "cluster_enabled": "1"},
		},
		Refuses: lacks("wait", "subscribe", "client", "cluster"),
	}
	// EnvoyWithoutInfo is Envoy as it was until late 2025.
	EnvoyWithoutInfo = Service{
		Name:    "Envoy without INFO",
		Refuses: lacks("info", "wait", "subscribe", "client", "cluster"),
	}
	Upstash = Service{
		Name: "Upstash",
		Info: InfoShape{
			Only:    map[string][]string{"Replication": nil},
			Without: []string{"run_id", "uptime_in_seconds", "uptime_in_days"},
		},
		Refuses: map[string]string{"client list type": "ERR syntax error"},
	}

	Services = []Service{
		AzureCache, RedisSoftware, ElastiCacheServerless, Dragonfly, KeyDBActiveReplica,
		Kvrocks, Garnet, Envoy, EnvoyWithoutInfo, Upstash,
	}
)

var evicting = []string{"--maxmemory", "256mb", "--maxmemory-policy", "volatile-lru"}

func lacks(commands ...string) map[string]string {
	refuses := map[string]string{}
	for _, command := range commands {
		refuses[command] = "ERR unknown command '" + command + "'"
	}
	return refuses
}

// refusal returns the error reply to a command, or "" if the service has it.
func (s Service) refusal(words []string) string {
	for command, reply := range s.Refuses {
		start := strings.Fields(command)
		if len(words) >= len(start) && slices.EqualFunc(start, words[:len(start)], strings.EqualFold) {
			return reply
		}
	}
	return ""
}

func (shape InfoShape) rewrite(info string) string {
	var out strings.Builder
	var kept []string
	var limited bool
	for line := range strings.Lines(info) {
		name, _, isField := strings.Cut(line, ":")
		if section, isHeading := strings.CutPrefix(line, "# "); isHeading {
			kept, limited = shape.Only[strings.TrimSpace(section)]
		}
		if limited && len(kept) == 0 {
			continue
		}
		if isField && (slices.Contains(shape.Without, name) || (limited && !slices.Contains(kept, name))) {
			continue
		}
		if value, fixed := shape.Fixed[name]; fixed {
			line = name + ":" + value + "\r\n"
		}
		out.WriteString(line)
	}
	return out.String()
}
