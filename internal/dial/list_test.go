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
		"a:1; b:2", "a:1;b:2;", "a:1 ; b:2", `"a:1";"b:2"`, "redis://a:1;redis://b:2/0",
		"\ufeffa:1,b:2", "\ufeff[\"a:1\",\"b:2\"]", "a:1,\u00a0b:2", "a:1\rb:2\r", "\ufeff'a:1','b:2'\r\n", "\ufeffa:1\n\ufeffb:2\n",
	} {
		assert.Equal(t, "a:1 b:2", summary(t, list), list)
	}
}

func TestPunctuationThatBelongsToANodeStaysThere(t *testing.T) {
	for list, want := range map[string]string{
		"[::1]":                               "[::1]:6379",
		"[::1]:1,[::2]":                       "[::1]:1 [::2]:6379",
		`["[::1]:1", "[::2]"]`:                "[::1]:1 [::2]:6379",
		"[fe80::1%25lo]:1":                    "[fe80::1%lo]:1",
		`"redis://:p;w@a:1";"redis://:q@b:2"`: "a:1+:p;w b:2+:q",
		"[::1]:1;[::2]:2":                     "[::1]:1 [::2]:2",
		"redis://:p;w@a:1":                    "a:1+:p;w",
		"redis://me:1;b:2@a:1":                "a:1+me:1;b:2",
		"unix:///run/a@1%3Bb;unix:///run/c":   "/run/a@1;b /run/c",
		"redis://:p@a:1; redis://:q@b:2":      "a:1+:p b:2+:q",
		"redis://:p@a:1;redis://:q@b:2":       "a:1+:p b:2+:q",
		`["redis://a:1?addr=b:2\u0026db=0"]`:  "cluster@a:1,b:2",
	} {
		assert.Equal(t, want, summary(t, list), list)
	}
}

func TestOtherLibrariesOptionForTLS(t *testing.T) {
	for node, want := range map[string]string{
		"redis://a:1?ssl=true":               "a:1+tls",
		"a:1?db=2&tls=true":                  "a:1+tls+db2",
		"rediss://a:1?ssl=true":              "a:1+tls",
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
			require.Equal(t, "a:1+me:"+string(password)+" b:2", summary(t, "redis://me:"+typed+"@a:1,redis://b:2"))
		}
	}
}

func TestARefusalNamesTheRealCause(t *testing.T) {
	for list, cause := range map[string]string{
		"a:1;b:x":                            "node 2 has a port that is not a number",
		`nodes: ["a:1","b:2"]`:               "heading",
		`["a:1","b:2"] or`:                   "stray bracket",
		"a:1.":                               "port that is not a number",
		"::1:6379":                           "brackets",
		"a:${PORT}":                          "not have been filled in",
		"REDLOCK_NODES=a:1":                  "name=value",
		"REDLOCK_NODES=redis://:hunter2@a:1": "name=value",
		"a:1,password=hunter2,ssl=True":      "node 2 is a name=value",
		"redis://:hunter2@a^b:1":             "character that no address",
		"redis://a:1?ssl=hunter2":            "option ssl",
		"rediss://a:1?ssl=false":             "only as ssl=true",
		"unix:///run/s?tls=true":             "not on a Unix socket",
		"redis://a:1?ssl_cert_reqs=none":     "option ssl_cert_reqs",
		"redis://a:1?addr=b:2&timeout=5":     "option timeout",
	} {
		_, err := Parse([]string{list}, false)
		require.ErrorContains(t, err, cause, list)
		assert.NotContains(t, err.Error(), "encode", list)
		assert.NotContains(t, err.Error(), "hunter", list)
	}
}

func TestAFormThatTheManualDoesNotShowIsRefusedWithItsCause(t *testing.T) {
	for cause, lists := range map[string][]string{
		"JSON array":       {`['a:1', 'b:2']`, `['redis://:hunter2@a:1']`, `[a:1, b:2]`, `[a:1]`, `[a b]`, `["a:1","b:2",]`, `[[::1]:1, [::2]]`},
		"bullet":           {"---\n- a:1\n- b:2\n", "- a\n- b", "* a"},
		"backslash":        {"a:1, \\\n b:2"},
		"backtick":         {"`a:1,b:2`", "```json\r\n[\"a:1\"]\r\n```"},
		"curly quote":      {"“a:1”, ‘b:2’", "“redis://:hunter2@a:1”"},
		"invisible space":  {"a:1\u200b", "unix:///run/s\u200b", "redis://s:1?master_name=m&password=hunter2\u200b"},
		"comments":         {"a:1 # the first", "// nodes\n[\"a:1\"]"},
		"unix:///":         {"/run/s", "unix:///run/s?addr=b:2"},
		":password@":       {"redis://hunter2@a:1", "me:hunter2@a:1"},
		"with redis://":    {"s:1?master_name=m", "a:1?addr=b:2"},
		"only as ssl=true": {"redis://a:1?ssl=false", "redis://a:1?ssl=True"},
		"option TLS":       {"redis://a:1?TLS=true"},
		"more than once":   {"redis://a:1?db=1&db=2", "redis://a:1?ssl=true&ssl=false"},
	} {
		for _, list := range lists {
			_, err := Parse([]string{list}, false)
			require.ErrorContains(t, err, cause, list)
			assert.NotContains(t, err.Error(), "hunter", list)
		}
	}
}

func TestAPasswordThatMustBeEncodedIsNotShown(t *testing.T) {
	for _, password := range []string{
		"hunter,hunter", "hunter hunter,hunter", "1,hunter", "x@hunter,hunter", "hunter/hunter", "hunter#hunter",
		"hunter%hunter", "hunter?hunter", "1?hunter=hunter", "1?hunter=x&addr=b", "1;hunter/hunter",
	} {
		_, err := Parse([]string{"redis://me:" + password + "@a:1"}, false)
		require.ErrorContains(t, err, "percent-encode", password)
		assert.NotContains(t, err.Error(), "hunter")
	}
}

func TestADoubtfulListIsRefused(t *testing.T) {
	for list, cause := range map[string]string{
		"redis://a:1,b:2,c:3/2":              "node 1 would not get the database of node 3",
		"redis://a:1/2,b:2,c:3":              "node 2 would not get the database of node 1",
		"a:1,b:2?db=2":                       "redis://HOST1:PORT/DB,redis://HOST2:PORT/DB if they are alike",
		"rediss://a:1,b:2,c:3":               "node 2 would not get the TLS of node 1",
		"redis://a:1,b:2?ssl=true":           "node 1 would not get the TLS of node 2",
		"redis://:hunter2@a:1,b:2":           "node 2 would not get the password of node 1",
		"redis://hunter:2@hunter:1,hunter:2": "redis://USER:PASSWORD@HOST1:PORT,redis://HOST2:PORT if they differ",
		"redis://a:1,b:2?pool_size=9":        "node 1 would not get the options of node 2",
		"redis://a:1?addr=b:2,c:3":           "its own addr=",
		"redis://s:1?master_name=m,t:2":      "its own addr=",
		"redis://a:1?db=2;redis://b:2":       "node 1 has a ;",
		"redis://a:1?db=2; redis://b:2?db=2": "node 1 has a ;",
		"a:1 hunter b:2":                     "node 2 may be a stray word",
		"a:7001,7002":                        "node 2 may be a stray word",
	} {
		for _, lists := range [][]string{{list}, strings.Split(list, ",")} {
			_, err := Parse(lists, false)
			require.ErrorContains(t, err, cause, list)
			assert.NotContains(t, err.Error(), "hunter")
		}
	}
}

func TestAListThatSaysWhatItMeansIsAccepted(t *testing.T) {
	for _, list := range []string{
		"a,b,c", "redis://a:1,b:2,c:3/0", "a:1/2,b:2/2", "a:1/2,b:2/0", "10.0.0.1,[::1]:2,my_host-1.example",
		"rediss://:pw@a:1/2?pool_size=9,redis://b:2", "rediss://:pw@a:1/2,unix:///run/s", "unix:///run/s?db=2,b:2",
	} {
		assert.NotEmpty(t, summary(t, list))
	}
	_, err := Parse([]string{"rediss://a:1,b:2"}, true)
	assert.NoError(t, err, "the configuration turns TLS on for both")
}
