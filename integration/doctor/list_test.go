package doctor

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/goredlock/go-redlock/integration/internal/rig"
)

func aSettingOnOneHostOnly(t *testing.T) {
	servers := rig.Start(t, 3)
	a, b, c := servers[0].Addr(), servers[1].Addr(), servers[2].Addr()
	for first, setting := range map[string]string{"redis://" + a + "/2": "database", "redis://:hunter2@" + a: "password", "rediss://" + a: "TLS"} {
		assert.Contains(t, doctor(t, 64, []string{first, b, c}), "node 2 would not get the "+setting+" of node 1")
	}
}
