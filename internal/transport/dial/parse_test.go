package dial

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestListsAsPeopleTypeThem(t *testing.T) {
	for list, want := range map[string]string{
		"a:1,b:2":                            "a:1 b:2",
		" a:1 ,\tb:2,\r\n":                   "a:1 b:2",
		"a:1 b:2":                            "a:1 b:2",
		`"a:1, b:2"`:                         "a:1 b:2",
		"REDIS://A:1/,valkey://b:2":          "a:1 b:2",
		"a,[::1],[::1]:7":                    "a:6379 [::1]:6379 [::1]:7",
		"rediss://a:1,valkeys://b:2":         "a:1+tls b:2+tls",
		"unix:///run/r.sock?db=2,/run/s":     "/run/r.sock+db2 /run/s",
		"redis://me:p%2Cw@a:1/3":             "a:1+db3+me:p,w",
		"redis://:p@ss@a:1,redis://lone@b:2": "a:1+:p@ss b:2+:lone",
	} {
		nodes, err := Parse([]string{list})
		require.NoError(t, err, list)
		var got []string
		for _, n := range nodes {
			text := n.Addr
			if n.TLSConfig != nil {
				text += "+tls"
			}
			if n.DB != 0 {
				text += fmt.Sprint("+db", n.DB)
			}
			if n.Password != "" {
				text += "+" + n.Username + ":" + n.Password
			}
			got = append(got, text)
		}
		assert.Equal(t, want, strings.Join(got, " "), list)
	}
}

func TestABadNodeIsNamedByPositionOnly(t *testing.T) {
	for node, cause := range map[string]string{
		"redis://:hunter2@a:port":    "neither host:port nor a URL",
		"redis://:hunter2%@a:1":      "percent-encode",
		"redis://me:1#hunter2@a:1":   "percent-encode",
		"redis://me:1/hunter2@a:1":   "percent-encode",
		"redis://me:1?hunter2@a:1":   "percent-encode",
		"me:hunter2@a:1":             "no scheme",
		"redis://:hunter2@":          "no host",
		"redis://:hunter2@a:1/x":     "database",
		"redis://a:1?hunter2=1":      "option",
		"redis://:hunter2@a:70000":   "port",
		"http://:hunter2@a:1":        "scheme",
		"unix://:hunter2@run/r.sock": "absolute",
		"a;b:2":                      "commas",
	} {
		_, err := Parse([]string{"ok:1", node})
		require.ErrorContains(t, err, cause, node)
		assert.Contains(t, err.Error(), "node 2 ")
		assert.NotContains(t, err.Error(), "hunter2")
	}
}
