package rig_test

import (
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
)

func TestEachServiceShowsItsOwnFieldsOfInfo(t *testing.T) {
	t.Parallel()
	const all = "run_id uptime_in_seconds role master_replid master_replid2 connected_slaves evicted_keys"
	want := map[string]string{
		"Azure Cache":            "run_id uptime_in_seconds role evicted_keys",
		"Redis Software":         "run_id uptime_in_seconds role connected_slaves evicted_keys",
		"ElastiCache Serverless": "run_id role connected_slaves",
		"Dragonfly":              "uptime_in_seconds role master_replid connected_slaves evicted_keys",
		"KeyDB active replica":   all,
		"Kvrocks":                "uptime_in_seconds role connected_slaves",
		"Garnet":                 "run_id uptime_in_seconds role master_replid master_replid2 connected_slaves",
		"Envoy":                  "run_id uptime_in_seconds evicted_keys",
		"Envoy without INFO":     "",
		"Upstash":                "evicted_keys",
	}
	for _, service := range rig.Services {
		front, _ := rig.StartService(t, service)
		for _, protocol := range []int{2, 3} {
			client := rig.Client(t, &redis.Options{Addr: front.Addr(), Protocol: protocol})
			require.NoError(t, client.Ping(t.Context()).Err(), service.Name)
			info := client.Info(t.Context()).Val()
			var shown []string
			for field := range strings.FieldsSeq(all) {
				if strings.Contains(info, "\n"+field+":") {
					shown = append(shown, field)
				}
			}
			assert.Equal(t, want[service.Name], strings.Join(shown, " "), service.Name)
			for field, value := range service.Info.Fixed {
				if strings.Contains(info, "\n"+field+":") {
					assert.Contains(t, info, "\n"+field+":"+value+"\r\n", service.Name)
				}
			}
		}
	}
}

func TestAFrontPassesMessagesOn(t *testing.T) {
	t.Parallel()
	front, node := rig.StartService(t, rig.AzureCache)
	subscription := rig.Client(t, &redis.Options{Addr: front.Addr()}).Subscribe(t.Context(), "news")
	defer func() { assert.NoError(t, subscription.Close()) }()
	rig.Eventually(t, "the subscription", func() bool { return node.Subscribers() == 1 })

	node.Do("publish", "news", "hello")
	assert.Equal(t, "hello", rig.Receive(t, "the message", subscription.Channel()).Payload)
}
