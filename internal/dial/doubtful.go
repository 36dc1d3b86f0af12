package dial

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// noHostName matches a port or a word of punctuation that has been taken for a host.
var noHostName = regexp.MustCompile(`^\d+$|[^\w.:%-]`)

// written is a node as it stands in its list.
type written struct {
	*url.URL
	bare  bool // without a scheme, so that it looks like a part of its neighbour's URL
	plain bool // one TCP address
}

// CheckMeaning refuses lists that Parse accepts, but that may not mean what their writer
// thinks. To guess would not be safe: clients that read one list in two ways do not exclude
// each other. allTLS is set if a Config turns TLS on. As with Parse, no error repeats the text.
func CheckMeaning(lists []string, allTLS bool) error {
	var nodes []written
	for _, list := range lists {
		for _, text := range split(list) {
			u, err := parseURL(text)
			if err == nil {
				_, err = strictQuery(u)
			}
			if err != nil {
				return fmt.Errorf("node %d %w", len(nodes)+1, err)
			}
			node, _ := parseNode(text)
			_, isServer := node.(server)
			nodes = append(nodes, written{u, !hasScheme(text), isServer && u.Scheme != "unix"})
		}
	}
	hasPorts := slices.ContainsFunc(nodes, func(n written) bool { return n.Port() != "" })
	for i, n := range nodes {
		if !n.plain {
			continue
		}
		loneWord := hasPorts && !strings.ContainsAny(n.Host, ".:")
		if n.bare && (loneWord || noHostName.MatchString(n.Hostname())) {
			return fmt.Errorf("node %d may be a stray word or number: write each node as host:port", i+1)
		}
		// Other libraries read redis://a,b,c/2 as one URL, whose settings are for all three hosts.
		for j, other := range nodes {
			if setting := n.lacks(other, allTLS); setting != "" && (n.bare || other.bare) {
				return fmt.Errorf("node %d would not get the %s of node %d: write each node as a whole URL, as in %s",
					i+1, setting, j+1, explicitForm(n, other))
			}
		}
	}
	return nil
}

// lacks names a setting that other has, and about which w says nothing.
func (w written) lacks(other written, allTLS bool) string {
	switch {
	case other.Scheme == "unix":
		return ""
	case other.hasTLS() && !w.hasTLS() && !allTLS:
		return "TLS"
	case other.hasPassword() && !w.hasPassword():
		return "password"
	case other.hasDatabase() && w.database() == "":
		return "database"
	case other.hasOptions() && !w.hasOptions():
		return "options"
	default:
		return ""
	}
}

// explicitForm shows how to write two nodes so that both have the settings of other, and so that
// only other does. It has placeholders, as even a host or a number may be a piece of a password.
func explicitForm(n, other written) string {
	if !other.plain {
		return other.form("HOST1") + ",redis://HOST2:PORT for a node of its own, or " + addrHint
	}
	return fmt.Sprintf("%s,%s if they are alike, or %[1]s,%[3]s if they differ", other.form("HOST1"), other.form("HOST2"), n.form("HOST2"))
}

func (w written) form(host string) string {
	form := "redis://"
	if w.hasTLS() {
		form = "rediss://"
	}
	if w.User.Username() != "" {
		form += "USER"
	}
	if w.User != nil {
		form += ":PASSWORD@"
	}
	form += host + ":PORT"
	if w.hasDatabase() {
		form += "/DB"
	}
	if w.hasOptions() {
		form += "?OPTIONS"
	}
	return form
}

func (w written) database() string {
	if query := w.Query(); query.Has("db") {
		return query.Get("db")
	}
	return strings.Trim(w.Path, "/")
}

func (w written) hasDatabase() bool { return strings.Trim(w.database(), "0") != "" }

func (w written) hasOptions() bool {
	query := w.Query()
	query.Del("db")
	return len(query) > 0
}

func (w written) hasPassword() bool { return w.User != nil || w.Query().Has("password") }

func (w written) hasTLS() bool { return w.Scheme == "rediss" }
