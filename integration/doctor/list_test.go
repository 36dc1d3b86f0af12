package doctor

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/goredlock/go-redlock/integration/internal/rig"
)

func aSettingOnOneHostOnly(t *testing.T) {
	servers := rig.Start(t, 3)
	a, b, c := servers[0].Addr(), servers[1].Addr(), servers[2].Addr()
	for first, warning := range map[string]string{
		"redis://" + a + "/2":   "the database of node 1 does not apply to nodes 2, 3",
		"redis://:hunter2@" + a: "the password of node 1 does not apply to nodes 2, 3",
		"rediss://" + a:         "the TLS of node 1 does not apply to nodes 2, 3",
	} {
		assert.Contains(t, doctor(t, 0, []string{first, b, c}), "\nwarning: "+warning)
	}
	assert.Regexp(t, `"advice": ?\[\s*"warning: the database of node 3`, doctor(t, 0, []string{"redis://" + a, b, c + "/2"}, "--json"))
	assert.NotContains(t, doctor(t, 0, servers.Addrs()), "warning:")
}
