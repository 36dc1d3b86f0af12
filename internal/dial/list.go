package dial

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// maxBytes is room for 32 nodes that each have a token of several kilobytes as their password.
const maxBytes = 256 << 10

// maxTexts is the most nodes that a client takes.
const maxTexts = 32

// wrapping has what a secret file or a shell leaves around a list or a node.
const wrapping = "\"' \t\r\n\ufeff"

var (
	// upToSemicolon matches a node. A semicolon in its password or its options does not end it.
	upToSemicolon = regexp.MustCompile(`([^;/?]*://[^/?]*@)?[^;?]*(\?.*)?`)
	brokenLine    = regexp.MustCompile(`[\r\n][@&]`)
	listsHosts    = regexp.MustCompile(`[?&](master_name|addr)=`)
	endsInPort    = regexp.MustCompile(`:\d+$`)
	numberAsHost  = regexp.MustCompile(`^\d+(:|$)`)
)

// Parse reads lists of nodes. allTLS is set if a Config turns TLS on. An error gives a
// node's position and never its text, any part of which may be a password.
func Parse(lists []string, allTLS bool) ([]Node, error) {
	size := 0
	for _, list := range lists {
		if size += len(list); size > maxBytes {
			return nil, fmt.Errorf("the list of nodes has over %d bytes", maxBytes)
		}
		if brokenLine.MatchString(list) {
			return nil, errors.New("a node has a line break inside it, as a password from a file often ends in one: remove it")
		}
	}
	texts := split(lists)
	if len(texts) > maxTexts {
		return nil, fmt.Errorf("%d nodes were given, and the limit is %d", len(texts), maxTexts)
	}
	if err := checkCuts(texts); err != nil {
		return nil, err
	}
	nodes := make([]Node, len(texts))
	for i, text := range texts {
		if err := nodes[i].parse(text); err != nil {
			return nil, fmt.Errorf("node %d %w", i+1, err)
		}
	}
	return nodes, checkMeaning(nodes, allTLS)
}

// split cuts lists into the texts of their nodes.
func split(lists []string) (texts []string) {
	for _, list := range lists {
		var array []string
		if json.Unmarshal([]byte(strings.Trim(list, wrapping)), &array) == nil && array != nil {
			list = strings.Join(array, ",")
		}
		for field := range strings.FieldsSeq(strings.ReplaceAll(list, ",", " ")) {
			for _, text := range upToSemicolon.FindAllString(field, -1) {
				texts = append(texts, strings.Trim(text, wrapping))
			}
		}
	}
	return slices.DeleteFunc(texts, func(text string) bool { return text == "" })
}

// checkCuts refuses text that looks like the rest of a URL, cut off at a comma or a space.
// The rest of a password would be dialled, and shown as a name.
func checkCuts(texts []string) error {
	for i, text := range texts {
		switch {
		case strings.Contains(text, "://"):
		case listsHosts.MatchString(text), i > 0 && listsHosts.MatchString(texts[i-1]):
			return fmt.Errorf("node %d has no scheme, and may be a piece of a longer URL: begin it with redis://, or %s, and %s", i+1, addrHint, encodeHint)
		case strings.Contains(text, "@"):
			return fmt.Errorf("node %d has an @ but no scheme: write redis://user:password@host:port, and %s", i+1, encodeHint)
		}
	}
	return nil
}

// checkMeaning refuses a list that may not mean what its writer thinks. To guess would not
// be safe: clients that read one list in two ways do not exclude each other.
func checkMeaning(nodes []Node, allTLS bool) error {
	hasPorts := slices.ContainsFunc(nodes, func(n Node) bool { return endsInPort.MatchString(n.host) })
	for i, n := range nodes {
		if n.bare && (numberAsHost.MatchString(n.host) || hasPorts && !strings.ContainsAny(n.host, ".:")) {
			return fmt.Errorf("node %d may be a stray word or number: write each node as host:port", i+1)
		}
		// Other libraries read redis://a,b,c/2 as one URL, whose settings are for all three hosts.
		for j, other := range nodes {
			if setting := n.lacks(other, allTLS); setting != "" && (n.bare || other.bare) {
				return fmt.Errorf("node %d would not get the %s of node %d: write each node as a whole URL, as in %s,%s if they are alike, or %[4]s,%[6]s if they differ",
					i+1, setting, j+1, other.form("HOST1"), other.form("HOST2"), n.form("HOST2"))
			}
		}
	}
	return nil
}

// lacks names a setting that other has, and about which n says nothing.
func (n Node) lacks(other Node, allTLS bool) string {
	switch mine, theirs := n.options, other.options; {
	case mine.Network == "unix", theirs.Network == "unix", n.query.Has("master_name"), n.query.Has("addr"):
		return "" // nobody takes such a URL's settings from its neighbour, or a socket's for a host
	case theirs.TLSConfig != nil && mine.TLSConfig == nil && !allTLS:
		return "TLS"
	case (other.hasLogin() || other.query.Has("password")) && !n.hasLogin():
		return "password"
	case theirs.DB != 0 && !n.hasDatabase:
		return "database"
	case len(other.query) > 0 && len(n.query) == 0:
		return "options"
	default:
		return ""
	}
}

// form gives the node's URL with placeholders, as even a host or a number may be a piece of a password.
func (n Node) form(host string) string {
	o := n.options
	return "redis" + when(o.TLSConfig != nil, "s") + "://" + when(o.Username != "", "USER") + when(n.hasLogin(), ":PASSWORD@") +
		host + ":PORT" + when(o.DB != 0, "/DB") + when(len(n.query) > 0, "?OPTIONS")
}

func (n Node) hasLogin() bool { return n.options.Username+n.options.Password != "" }

func when(present bool, text string) string {
	if present {
		return text
	}
	return ""
}
