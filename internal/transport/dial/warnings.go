package dial

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// noHostName matches a port or a word of punctuation that has been taken for a host.
var noHostName = regexp.MustCompile(`^\d+$|[^\w.:%-]`)

// written is a node as it stands in its list.
type written struct {
	*url.URL
	number int
	bare   bool // without a scheme, so that it looks like a part of its neighbour's URL
	plain  bool // one TCP address
}

func (w written) database() string {
	if query := w.Query(); query.Has("db") {
		return query.Get("db")
	}
	return strings.Trim(w.Path, "/")
}

func (w written) hasOptions() bool {
	query := w.Query()
	query.Del("db")
	return len(query) > 0
}

func (w written) hasPassword() bool { return w.User != nil || w.Query().Has("password") }

func (w written) hasTLS() bool { return w.Scheme == "rediss" }

// Warnings says where lists that Parse accepts may not mean what their writer thinks. Such
// lists keep their meaning, or old and new clients with one list would not exclude each
// other. allTLS is set if a Config turns TLS on. A node is named by its position only.
func Warnings(lists []string, allTLS bool) (warnings []string) {
	var nodes []written
	for _, list := range lists {
		for _, text := range split(list) {
			u, err := parseURL(text)
			if err != nil {
				return nil // Parse gives the error
			}
			node, _ := parseNode(text)
			_, isServer := node.(server)
			nodes = append(nodes, written{u, len(nodes) + 1, !hasScheme(text), isServer && u.Scheme != "unix"})
		}
	}
	// Other libraries read redis://a,b,c/2 as one URL, whose settings are for all three hosts.
	unshared := func(format string, has, lacks func(written) bool) {
		with := filter(nodes, func(n written) bool { return n.Scheme != "unix" && has(n) })
		onBare := slices.ContainsFunc(with, func(n written) bool { return n.bare })
		without := filter(nodes, func(n written) bool { return n.plain && lacks(n) && (n.bare || onBare) })
		if len(with) > 0 && len(without) > 0 {
			warnings = append(warnings, fmt.Sprintf(format, positions(with), positions(without))+": write each node as a whole URL")
		}
	}
	unshared("the database of %s does not apply to %s, where locks go to database 0",
		func(n written) bool { return strings.Trim(n.database(), "0") != "" }, func(n written) bool { return n.database() == "" })
	if !allTLS {
		unshared("the TLS of %s does not apply to %s, where nothing is encrypted", written.hasTLS, not(written.hasTLS))
	}
	unshared("the password of %s does not apply to %s", written.hasPassword, not(written.hasPassword))
	unshared("the options of %s do not apply to %s", written.hasOptions, not(written.hasOptions))

	hasPorts := slices.ContainsFunc(nodes, func(n written) bool { return n.Port() != "" })
	for _, n := range nodes {
		if _, err := url.ParseQuery(n.RawQuery); err != nil {
			warnings = append(warnings, fmt.Sprintf("node %d has an option with a ; or a stray %%, which is ignored: "+
				"put & between options, and commas between nodes", n.number))
		}
		strayWord := hasPorts && n.bare && n.Port() == "" && !strings.ContainsAny(n.Host, ".:")
		if n.plain && (strayWord || noHostName.MatchString(n.Hostname())) {
			warnings = append(warnings, fmt.Sprintf("node %d counts as a node, but may be a stray word or number: "+
				"write each node as host:port", n.number))
		}
	}
	return warnings
}

func not(f func(written) bool) func(written) bool { return func(n written) bool { return !f(n) } }

func filter(nodes []written, keep func(written) bool) []written {
	return slices.DeleteFunc(slices.Clone(nodes), not(keep))
}

// positions returns "node 1", or "nodes 2, 3".
func positions(nodes []written) string {
	numbers := make([]string, len(nodes))
	for i, n := range nodes {
		numbers[i] = strconv.Itoa(n.number)
	}
	if len(nodes) == 1 {
		return "node " + numbers[0]
	}
	return "nodes " + strings.Join(numbers, ", ")
}
