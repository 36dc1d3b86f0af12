package dial

import (
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryWayToWriteAListGivesTheSameNodes(t *testing.T) {
	for _, list := range []string{
		`["a:1","b:2"]`, "[\n  \"a:1\",\r\n  \"b:2\"\n]\n", `'["a:1", "b:2"]'`, `["redis:\/\/a:1","b:2"]`,
		`['a:1', 'b:2']`, `[a:1, b:2]`, `[a:1 b:2]`, `["a:1","b:2",]`, "---\n- a:1\n- b:2\n",
		"```json\r\n[\"a:1\", \"b:2\"]\r\n```",
		"a:1; b:2", "a:1;b:2;", "a:1 ; b:2", `"a:1";"b:2"`, "redis://a:1;redis://b:2/0",
		"\ufeffa:1,b:2", "\ufeff[\"a:1\",\"b:2\"]", "“a:1”, ‘b:2’", "`a:1,b:2`", "a:1,\u00a0b:2\u200b", "a:1, \\\n b:2",
	} {
		assert.Equal(t, "a:1 b:2", summary(t, list), list)
		assert.Empty(t, Warnings([]string{list}, false), list)
	}
}

func TestPunctuationThatBelongsToANodeStaysThere(t *testing.T) {
	for list, want := range map[string]string{
		"[::1]":                              "[::1]:6379",
		"[::1]:1,[::2]":                      "[::1]:1 [::2]:6379",
		"[[::1]:1, [::2]]":                   "[::1]:1 [::2]:6379",
		"[::1]:1;[::2]:2":                    "[::1]:1 [::2]:2",
		"redis://:p;w@a:1":                   "a:1+:p;w",
		"redis://me:1;b:2@a:1":               "a:1+me:1;b:2",
		"/run/a;b":                           "/run/a;b",
		"redis://:p@a:1; redis://:q@b:2":     "a:1+:p b:2+:q",
		"redis://:p@a:1;redis://:q@b:2":      "a:1+:p b:2+:q",
		`["redis://a:1?addr=b:2\u0026db=0"]`: "cluster@a:1,b:2",
	} {
		assert.Equal(t, want, summary(t, list), list)
	}
}

func TestOtherLibrariesOptionForTLS(t *testing.T) {
	for node, want := range map[string]string{
		"redis://a:1?ssl=true":               "a:1+tls",
		"a:1?db=2&TLS=True":                  "a:1+tls+db2",
		"rediss://a:1?ssl=1":                 "a:1+tls",
		"redis://a:1?ssl=false":              "a:1",
		"redis://a:1?ssl=true&addr=b:2":      "cluster@a:1,b:2+tls",
		"redis://s:1?master_name=m&tls=true": "m@s:1+tls",
	} {
		assert.Equal(t, want, summary(t, node), node)
	}
}

func TestAPasswordIsReadAsTypedOrEncoded(t *testing.T) {
	alphabet := []rune("aZ09!\"$&'()*+-.:;<=>@[\\]^_`{|}~é€“")
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		password := make([]rune, 1+random.IntN(12))
		for i := range password {
			password[i] = alphabet[random.IntN(len(alphabet))]
		}
		for _, typed := range []string{string(password), url.QueryEscape(string(password))} {
			require.Equal(t, "a:1+me:"+string(password)+" b:2", summary(t, "redis://me:"+typed+"@a:1,b:2"))
		}
	}
}

func TestARefusalNamesTheRealCause(t *testing.T) {
	for list, cause := range map[string]string{
		"a:1;b:x":                            "node 2 has a port that is not a number",
		`nodes: ["a:1","b:2"]`:               "stray bracket",
		"a:1.":                               "port that is not a number",
		"::1:6379":                           "brackets",
		"a:${PORT}":                          "not have been filled in",
		"a:1 # the first":                    "comments",
		"REDLOCK_NODES=a:1":                  "name=value",
		"REDLOCK_NODES=redis://:hunter2@a:1": "name=value",
		"a:1,password=hunter2,ssl=True":      "node 2 is a name=value",
		"me:hunter2@a:1":                     "no scheme",
		"redis://:hunter2@a^b:1":             "character that no address",
		"redis://a:1?ssl=hunter2":            "option ssl",
		"rediss://a:1?ssl=false":             "both on and off",
		"/run/s?tls=true":                    "no TLS",
		"redis://a:1?ssl_cert_reqs=none":     "option ssl_cert_reqs",
		"redis://a:1?addr=b:2&timeout=5":     "option timeout",
	} {
		_, err := Parse([]string{list})
		require.ErrorContains(t, err, cause, list)
		assert.NotContains(t, err.Error(), "encode", list)
		assert.NotContains(t, err.Error(), "hunter", list)
	}
}

func TestAPasswordThatMustBeEncodedIsNotShown(t *testing.T) {
	for _, password := range []string{
		"hunter,hunter", "hunter hunter,hunter", "1,hunter", "x@hunter,hunter", "hunter/hunter", "hunter#hunter",
		"hunter%hunter", "hunter?hunter", "1?hunter=hunter", "1?hunter=x&addr=b", "1;hunter/hunter",
	} {
		_, err := Parse([]string{"redis://me:" + password + "@a:1"})
		require.ErrorContains(t, err, "percent-encode", password)
		assert.NotContains(t, err.Error(), "hunter")
	}
}

func TestASettingOnSomeHostsOnlyKeepsItsMeaningAndIsWarnedOf(t *testing.T) {
	for list, want := range map[string][2]string{
		"redis://a:1,b:2,c:3/2":              {"a:1 b:2 c:3+db2", "database of node 3 does not apply to nodes 1, 2"},
		"redis://a:1/2,b:2,c:3":              {"a:1+db2 b:2 c:3", "database of node 1 does not apply to nodes 2, 3"},
		"a:1,b:2?db=2":                       {"a:1 b:2+db2", "database of node 2 does not apply to node 1"},
		"rediss://a:1,b:2,c:3":               {"a:1+tls b:2 c:3", "TLS of node 1 does not apply to nodes 2, 3"},
		"redis://a:1,b:2?ssl=true":           {"a:1 b:2+tls", "TLS of node 2 does not apply to node 1"},
		"redis://:hunter2@a:1,b:2":           {"a:1+:hunter2 b:2", "password of node 1 does not apply to node 2"},
		"redis://a:1,b:2?pool_size=9":        {"a:1 b:2", "options of node 2 do not apply to node 1"},
		"redis://a:1?addr=b:2,c:3":           {"cluster@a:1,b:2 c:3", "options of node 1 do not apply to node 2"},
		"redis://a:1?db=2;redis://b:2":       {"a:1", "node 1 has an option with a ;"},
		"redis://a:1?db=2; redis://b:2?db=2": {"a:1 b:2+db2", "node 1 has an option with a ;"},
		"a:1 and b:2":                        {"a:1 and:6379 b:2", "node 2 counts as a node"},
		"a:7001,7002":                        {"a:7001 7002:6379", "node 2 counts as a node"},
	} {
		assert.Equal(t, want[0], summary(t, list), list)
		for _, lists := range [][]string{{list}, strings.Split(list, ",")} {
			warnings := Warnings(lists, false)
			require.Len(t, warnings, 1, list)
			assert.Contains(t, warnings[0], want[1])
			assert.NotContains(t, warnings[0], "hunter")
		}
	}
}

func TestAListThatSaysWhatItMeansHasNoWarning(t *testing.T) {
	for _, list := range []string{
		"a,b,c", "redis://a:1,b:2,c:3/0", "a:1/2,b:2/2", "a:1/2,b:2/0", "10.0.0.1,[::1]:2,my_host-1.example",
		"rediss://:pw@a:1/2?pool_size=9,redis://b:2", "rediss://:pw@a:1/2,/run/s", "unix:///run/s?db=2,b:2",
	} {
		assert.NotEmpty(t, summary(t, list))
		assert.Empty(t, Warnings([]string{list}, false), list)
	}
	assert.Empty(t, Warnings([]string{"rediss://a:1,b:2"}, true), "the configuration turns TLS on for both")
}
