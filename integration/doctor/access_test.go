package doctor

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

// firstACL gives a server the line in the manual of commit e123839.
var firstACL = strings.Fields("--user locks on >hunter2 resetchannels ~app:* &app:* +eval +evalsha +info +time +set +get +mget " +
	"+del +exists +pexpire +pttl +zadd +zrem +zscore +zcount +zrange +zrevrange +zrangebyscore +zremrangebyscore " +
	"+zremrangebyrank +publish +subscribe +unsubscribe +ping +scan +getrange")

// asUser begins the URL of that line's user.
const asUser = "redis://locks:hunter2@"

func theFirstACL(t *testing.T) {
	servers := rig.Start(t, 3, firstACL...)
	nodes := urls(asUser, servers.Addrs())

	assert.NotContains(t, doctor(t, 0, nodes, "--prefix", "app:"), "untested")
	denials, err := servers[0].Admin.ACLLog(t.Context(), 10).Result()
	require.NoError(t, err)
	assert.Empty(t, denials)

	// Without a prefix the pattern allows the lock's name, but not the trial lock's.
	health := agreed(t, open(t, nodes))
	assert.Equal(t, 3, health.Voters)
	assert.Contains(t, advice(health), health.Nodes[0].Node+" is untested")
	assert.Contains(t, doctor(t, 0, nodes), "is untested")

	servers.Do("acl", "setuser", "locks", "-evalsha", "-eval")
	assert.Contains(t, doctor(t, exitNoQuorum, nodes), "NOPERM", "a command that is denied is a fault for any key")
}

func passwords(t *testing.T) {
	const exitUsage = 64
	g := rig.StartSentinelGroup(t, rig.SentinelOptions{Members: 1, Sentinels: 1, Password: "hunter2", SentinelPassword: "hunter3"})
	server, sentinel := g.Primary().Addr(), g.SentinelAddrs()[0]
	group := "redis://:hunter3@" + sentinel + "?master_name=" + rig.MasterName
	for node, code := range map[string]int{
		group + "&password=hunter2":               0,
		group + "&password=hunter4":               exitNoQuorum,
		"redis://:hunter3@" + sentinel:            exitNoQuorum,
		"redis://:hunter4@" + server:              exitNoQuorum,
		"redis://" + server + "?password=hunter2": exitUsage,
	} {
		doctor(t, code, []string{node})
		doctor(t, code, []string{node}, "--json")
	}
	doctor(t, exitUsage, []string{server}, server+"?password=hunter2")
}

// Redis repeats the arguments of a command that it does not know.
func aServerThatRepeatsAUTH(t *testing.T) {
	server := rig.Start(t, 1, "--rename-command", "auth", "no-auth", "--rename-command", "hello", "no-hello")[0]
	nodes := []string{"redis://:hunter2@" + server.Addr()}

	assert.Contains(t, doctor(t, exitNoQuorum, nodes), "AUTH")

	_, err := open(t, nodes).TryLock(t.Context(), name)
	require.ErrorIs(t, err, redlock.ErrNoQuorum)
	assert.NotContains(t, err.Error(), "hunter")
}
