package addresses

import (
	"bytes"
	"encoding/json"
	"log/slog"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

func TestADatabaseOnTheLastHostStaysThereAndIsLogged(t *testing.T) {
	t.Parallel()
	servers := rig.Start(t, 3)
	var log bytes.Buffer
	c := open(t, "redis://"+strings.Join(servers.Addrs(), ",")+"/2", redlock.WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
	mustLock(t, c, name)
	servers[:2].AwaitHeld(name)
	second := rig.Client(t, &redis.Options{Addr: servers[2].Addr(), DB: 2})
	rig.Eventually(t, "the key in database 2", func() bool { return second.Exists(t.Context(), name).Val() == 1 })
	require.NoError(t, c.Close())
	assert.Regexp(t, "WARN.*the database of node 3 does not apply to nodes 1, 2", log.String())
}

func TestListsAndPasswordsAsTypedReachEveryServer(t *testing.T) {
	t.Parallel()
	const typed = `hunter^{2}|é`
	servers := rig.Start(t, 3, "--user", "me", "on", ">"+typed, "~*", "&*", "+@all")
	var urls []string
	for _, addr := range servers.Addrs() {
		urls = append(urls, "redis://me:"+typed+"@"+addr)
	}
	array, err := json.Marshal(urls)
	require.NoError(t, err)
	for name, list := range map[string]string{"json": string(array), "semicolons": strings.Join(urls, "; ")} {
		mustLock(t, open(t, list), name)
		servers.AwaitHeld(name)
	}
}

func TestTheOptionSSLTurnsTLSOn(t *testing.T) {
	t.Parallel()
	_, addrs, _ := rig.StartTLS(t, 1)
	// Only a client that speaks TLS gets as far as to doubt the certificate.
	requireRefused(t, open(t, "redis://"+addrs[0]+"?ssl=true"), "certificate")
}
