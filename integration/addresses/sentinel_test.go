package addresses

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

func TestTheSentinelsAndThePrimaryGetTheirPasswords(t *testing.T) {
	t.Parallel()
	for title, c := range map[string]struct{ sentinels, primary, start, more string }{
		"none":                          {"", "", "redis://", ""},
		"one each":                      {sentinelPassword, password, "redis://:" + sentinelPassword + "@", "&password=" + password},
		"one for both":                  {password, password, "redis://:" + password + "@", ""},
		"the Sentinels' only":           {password, "", "redis://:" + password + "@", ""},
		"the primary's only":            {"", password, "redis://", "&password=" + password},
		"the primary's, before the @":   {"", password, "redis://:" + password + "@", ""},
		"with options for other reads":  {"", "", "redis://", "&route_randomly=true&route_by_latency=true"},
		"with characters that URLs use": {"", "a@b,c&d+e", "redis://", "&password=a@b%2Cc%26d%2Be"},
	} {
		t.Run(title, func(t *testing.T) {
			t.Parallel()
			g := lone(t, rig.SentinelOptions{SentinelPassword: c.sentinels, Password: c.primary})
			requireLocksOn(t, open(t, groupURL(c.start, g)+c.more), name, g.Primary())
		})
	}
}

func TestAGroupsURLSelectsAUserAndADatabase(t *testing.T) {
	t.Parallel()
	g := lone(t, rig.SentinelOptions{Password: password})
	g.Primary().Do("acl", "setuser", "app", "on", ">hunter4", "~*", "&*", "+@all")
	mustLock(t, open(t, groupURL("redis://", g)+"&username=app&password=hunter4&db=3"), name)
	assert.Contains(t, g.Primary().Admin.ClientList(t.Context()).Val(), "user=app")
	assert.NotEmpty(t, g.Primary().Info("db3"))
}

func TestAGroupThatCannotBeUsedSaysWhyAndShowsNoPassword(t *testing.T) {
	t.Parallel()
	g := lone(t, rig.SentinelOptions{SentinelPassword: sentinelPassword, Password: password})
	good := groupURL("redis://:"+sentinelPassword+"@", g) + "&password=" + password
	logFile, err := os.Create(filepath.Join(t.TempDir(), "log"))
	require.NoError(t, err)
	t.Cleanup(func() { _ = logFile.Close() })
	logged := redlock.WithLogger(slog.New(slog.NewTextHandler(logFile, &slog.HandlerOptions{Level: slog.LevelDebug})))

	check := func(url, cause string) {
		t.Helper()
		c := open(t, url, logged)
		requireRefused(t, c, cause)
		assert.NotContains(t, c.Health(t.Context()).Nodes[0].Node, "hunter")
		require.NoError(t, c.Close())
	}
	check(strings.Replace(good, sentinelPassword, "hunter9", 1), "before the @")
	check(groupURL("redis://", g)+"&password="+password, "before the @")
	check(good+"9", "WRONGPASS")
	check(strings.Replace(good, rig.MasterName, "other", 1), "under the name other")
	check("redis://:"+password+"@"+g.Primary().Addr()+"?master_name=m", "not a Sentinel's")
	g.Sentinels.Kill()
	check(good, "connection refused")

	log, err := os.ReadFile(logFile.Name())
	require.NoError(t, err)
	assert.Contains(t, string(log), "no primary was named")
	assert.NotContains(t, string(log), "hunter")
}

func TestAGroupIsFollowedThroughAFailoverOverTLS(t *testing.T) {
	t.Parallel()
	g := rig.StartSentinelGroup(t, rig.SentinelOptions{Members: 2, Sentinels: 1, TLS: true, SentinelPassword: sentinelPassword, Password: password})
	url := groupURL("rediss://:"+sentinelPassword+"@", g) + "&password=" + password
	requireRefused(t, open(t, url), "certificate")
	requireLocksOn(t, open(t, url+"&skip_verify=true"), name, g.Primary())

	// A short horizon keeps the pause after the failover short.
	c := open(t, url, redlock.WithTLS(g.TLSConfig), redlock.WithHorizon(4*time.Second))
	requireLocksOn(t, c, name, g.Primary())
	g.Crash()
	mustLock(t, c, "another")
	assert.NotEmpty(t, g.Primary().Get("another"))
}

func TestAGroupIsNamedAndCannotBeListedTwice(t *testing.T) {
	t.Parallel()
	g := lone(t, rig.SentinelOptions{Password: password})
	url := groupURL("redis://", g) + "&password=" + password
	assert.Contains(t, open(t, url).Health(t.Context()).Nodes[0].Node, "sentinel locks at "+g.SentinelAddrs()[0])

	_, err := redlock.Open([]string{url, url + "&db=1"})
	require.ErrorIs(t, err, redlock.ErrInvalid)
	assert.ErrorContains(t, err, "nodes 1 and 2 are the same")
	assert.NotContains(t, err.Error(), "hunter")
}

func TestAMajorityOfTheSentinelsIsEnoughAndIsNeeded(t *testing.T) {
	t.Parallel()
	g := rig.StartSentinelGroup(t, rig.SentinelOptions{Members: 1})
	g.Sentinels[0].Freeze()

	// A wait for the frozen one would take 2 minutes.
	ctx, cancel := context.WithTimeout(t.Context(), rig.Patience)
	defer cancel()
	_, err := open(t, groupURL("redis://", g), redlock.WithNodeTimeout(time.Minute)).TryLock(ctx, name)
	require.NoError(t, err)

	g.Sentinels[:2].Kill()
	requireRefused(t, open(t, groupURL("redis://", g)), "2 of the 3 listed Sentinels must agree")
}
