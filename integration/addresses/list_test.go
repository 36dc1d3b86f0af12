package addresses

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

func TestADoubtfulListIsRefusedAndTheFormInTheErrorWorks(t *testing.T) {
	t.Parallel()
	servers := rig.Start(t, 2)
	a, b := servers[0].Addr(), servers[1].Addr()

	_, err := redlock.Open([]string{"rediss://:" + password + "@" + a + "," + b})
	require.ErrorIs(t, err, redlock.ErrInvalid)
	assert.Contains(t, err.Error(), "rediss://:PASSWORD@HOST1:PORT,rediss://:PASSWORD@HOST2:PORT")
	assert.NotContains(t, err.Error(), "hunter")

	_, err = redlock.Open([]string{"redis://" + a + "," + b + "/2"})
	require.ErrorIs(t, err, redlock.ErrInvalid)
	form := regexp.MustCompile(`as in (\S+)`).FindStringSubmatch(err.Error())
	require.NotNil(t, form, err)
	mustLock(t, open(t, strings.NewReplacer("HOST1:PORT", a, "HOST2:PORT", b, "DB", "2").Replace(form[1])), name)
	for _, server := range servers {
		second := rig.Client(t, &redis.Options{Addr: server.Addr(), DB: 2})
		assert.EqualValues(t, 1, second.Exists(t.Context(), name).Val())
	}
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
