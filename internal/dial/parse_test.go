package dial

import (
	"fmt"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestListsAsPeopleTypeThem(t *testing.T) {
	for list, want := range map[string]string{
		"a:1,b:2":                               "a:1 b:2",
		" a:1 ,\tb:2,\r\n":                      "a:1 b:2",
		"a:1 b:2":                               "a:1 b:2",
		`"a:1, b:2"`:                            "a:1 b:2",
		"REDIS://A:1/,valkey://b:2":             "a:1 b:2",
		"a.b,[::1],[::1]:7":                     "a.b:6379 [::1]:6379 [::1]:7",
		"rediss://a:1,valkeys://b:2":            "a:1+tls b:2+tls",
		"unix:///run/r.sock?db=2,unix:///run/s": "/run/r.sock+db2 /run/s",
		"redis://me:p%2Cw@a:1/3":                "a:1+db3+me:p,w",
		"redis://:p@ss@a:1,redis://me:@b:2":     "a:1+:p@ss b:2+me:",
	} {
		assert.Equal(t, want, summary(t, list), list)
	}
}

func TestASentinelOrClusterURLIsOneNode(t *testing.T) {
	for list, want := range map[string]string{
		"redis://s:1?master_name=m":                        "m@s:1",
		"valkeys://T:2/3?addr=S:1&master_name=M&addr=t:2&": "M@s:1,t:2+tls+db3",
		"redis://[::1]:1/?master_name=m&addr=[::2]:2&db=4": "m@[::1]:1,[::2]:2+db4",
		"redis://b?addr=a:1&addr=c%3A3":                    "cluster@a:1,b:6379,c:3",
		"rediss://me:pw@a:1/0?addr=b:2&db=0":               "cluster@a:1,b:2+tls+me:pw",
		"redis://:pw@a:1?addr=a:1&max_redirects=5":         "cluster@a:1+:pw",

		"redis://a:1,redis://s:1?master_name=m&addr=t:2,redis://b:2,redis://c:3?addr=d:4 redis://e": "a:1 m@s:1,t:2 b:2 cluster@c:3,d:4 e:6379",
		"redis://s:1?master_name=m&password=pw,redis://b:2":                                         "m@s:1+:pw b:2",
		"redis://s:1?master_name=m&password=pw, unix:///run/s":                                      "m@s:1+:pw /run/s",
	} {
		assert.Equal(t, want, summary(t, list), list)
	}
}

func TestWhichPasswordGoesToTheSentinelsAndWhichToThePrimary(t *testing.T) {
	for node, want := range map[string][2]string{
		"redis://:one@s:1?master_name=m":                          {":one", ":one"},
		"redis://default:one@s:1?master_name=m":                   {"default:one", ":one"},
		"redis://me:one@s:1?master_name=m":                        {"me:one", ":"},
		"redis://:one@s:1?master_name=m&password=":                {":one", ":"},
		"redis://:one@s:1?master_name=m&password=two":             {":one", ":two"},
		"redis://s:1?master_name=m&username=me&password=t@w/o?=":  {":", "me:t@w/o?="},
		"redis://s:1?master_name=m&password=%2C%26%2B%3B%23%25+x": {":", ":,&+;#% x"},
	} {
		c, ok := newClient(t, node, Config{}).(*groupClient)
		require.True(t, ok, node)
		login := func(o *redis.Options) string { return o.Username + ":" + o.Password }
		assert.Equal(t, want, [2]string{login(only(t, node).options), login(c.Options())}, node)
	}
}

func TestOptionsThatReadFromReplicasAreIgnored(t *testing.T) {
	const routes = "&route_randomly=true&route_by_latency=true"
	assert.Equal(t, "m@s:1", summary(t, "redis://s:1?master_name=m&replica_only=false&use_disconnected_replicas=true"+routes))
	o := newClient(t, "redis://a:1?addr=b:2&read_only=true"+routes, Config{}).(*redis.ClusterClient).Options()
	assert.False(t, o.ReadOnly || o.RouteByLatency || o.RouteRandomly)
}

func TestABadNodeIsNamedByPositionOnly(t *testing.T) {
	for node, cause := range map[string]string{
		"redis://:hunter2@a:port":          "port that is not a number",
		"redis://:hunter2%@a:1":            "percent-encode",
		"redis://me:1#hunter2@a:1":         "percent-encode",
		"redis://me:1/hunter2@a:1":         "percent-encode",
		"redis://me:1?hunter2@a:1":         "percent-encode",
		"me:hunter2@a:1":                   "no scheme",
		"redis://:hunter2@":                "no host",
		"redis://:hunter2@a:1/x":           "database",
		"redis://a:1?hunter2=1":            "option",
		"redis://:hunter2@a:70000":         "port",
		"http://:hunter2@a:1":              "scheme",
		"unix://:hunter2@run/r.sock":       "absolute",
		"redis://a:1?password=hunter2":     "redis://user:password@",
		"redis://a:1?dial_timeout=hunter2": "bad value for the option dial_timeout",
		"redis://a:1?pool_size=9999999999": "bad value for the option pool_size",

		"redis://:hunter2@s?master_name=m":                     "26379",
		"redis://:hunter2@?master_name=m":                      "no host",
		"redis://:hunter2@s:1?master_name=":                    "master_name that is empty",
		"redis://:hunter2@s:1/x?master_name=m":                 "database",
		"redis://s:1?master_name=m&master_name=n":              "more than once",
		"redis://s:1?master_name=m?password=hunter2":           "put & between",
		"redis://s:1?master_name=m&replica_only=true":          "only a primary",
		"redis://s:1?master_name=m&password=a&hunter2":         "percent-encode",
		"redis://s:1?master_name=m&password=a;hunter2":         "percent-encode",
		"redis://s:1?master_name=m&password=a%hunter2":         "percent-encode",
		"redis://s:1?master_name=m&password=a#hunter2":         "percent-encode",
		"redis://s:1?master_name=m&sentinel_password=hunter2":  "option sentinel_password",
		"redis://s:1?master_name=m&addr=t:2?password=hunter2":  "addr (number 1)",
		"redis://s:1?master_name=m&addr=t:2&addr=:hunter2@u:3": "addr (number 2)",
		"redis://s:1&master_name=m&password=hunter2":           "options follow a ?",
		"redis://me:1?hunter2@s:1?addr=t:2&master_name=m":      "option",
		"s:1?master_name=m&password=hunter2":                   "no scheme",
		"redis+sentinel://:hunter2@s:1/m":                      "master_name=NAME",

		"redis://:hunter2@a:1?addr=b":           "not one host:port",
		"redis://:hunter2@a:1?addr=":            "not one host:port",
		"redis://:hunter2@a:1?addr=b:0":         "port outside",
		"redis://:hunter2@a:1?addr=b%2Cc:3":     "not one host:port",
		"redis://:hunter2@a:1?addr=redis://b:2": "not one host:port",
		"redis://a:1?addr=:hunter2@b:2":         "first host only",
		"redis://a:1?addr=b:2&password=hunter2": "redis://user:password@",
		"redis://:hunter2@a:1/1?addr=b:2":       "cannot select a database",
		"redis://:hunter2@a:1?addr=b:2&db=1":    "cannot select a database",
		"redis-cluster://:hunter2@a:1":          "own addr=",

		"a:1|b:2": "commas",
	} {
		_, err := Parse([]string{"ok:1", node}, false)
		require.ErrorContains(t, err, cause, node)
		assert.Contains(t, err.Error(), "node 2 ")
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestAURLThatACommaHasCutIsRefused(t *testing.T) {
	for list, cause := range map[string]string{
		"redis://s:1?master_name=m&password=a,hunter2":            "percent-encode",
		"redis://s:1?master_name=m&password=a hunter2":            "percent-encode",
		"redis://s:1?master_name=m&password=a,/hunter2":           "percent-encode",
		"redis://s:1?master_name=m&password=a,hunter2&addr=t:2":   "percent-encode",
		"redis://s:1?master_name=m&addr=t:2,u:3&password=hunter2": "its own addr=",
		"redis://:hunter2@s:1,t:2?master_name=m":                  "its own addr=",
	} {
		_, err := Parse([]string{list}, false)
		require.ErrorContains(t, err, cause, list)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func only(t *testing.T, text string) Node {
	t.Helper()
	nodes, err := Parse([]string{text}, false)
	require.NoError(t, err, text)
	require.Len(t, nodes, 1)
	return nodes[0]
}

// summary gives the client of each node of a list as one word.
func summary(t *testing.T, list string) string {
	t.Helper()
	nodes, err := Parse([]string{list}, false)
	require.NoError(t, err, list)
	var words []string
	for _, node := range nodes {
		var word string
		var o *redis.Options
		client := node.NewClient(Config{})
		switch c := client.(type) {
		case *redis.Client:
			word, o = c.Options().Addr, c.Options()
		case *groupClient:
			word, o = strings.Replace(strings.TrimPrefix(c.NodeName(), "sentinel "), " at ", "@", 1), c.Options()
		case *redis.ClusterClient:
			all := c.Options()
			word, o = "cluster@"+strings.Join(all.Addrs, ","), &redis.Options{TLSConfig: all.TLSConfig, Username: all.Username, Password: all.Password}
		}
		require.NoError(t, client.Close())
		if o.TLSConfig != nil {
			word += "+tls"
		}
		if o.DB != 0 {
			word += fmt.Sprint("+db", o.DB)
		}
		if o.Username+o.Password != "" {
			word += "+" + o.Username + ":" + o.Password
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}
