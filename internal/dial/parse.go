// Package dial makes go-redis clients from node lists as people type them.
package dial

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	encodeHint      = "percent-encode any , / ? # % or space in a password"
	cutHint         = "percent-encode a comma in a password as %2C, and a space as %20"
	queryEncodeHint = "percent-encode any , & + ; # % or space in password="
	addrHint        = "give each further host of a Sentinel group or Cluster its own addr=host:port"
)

var (
	endsInPassword = regexp.MustCompile(`[?&]password=[^&]*$`)
	wholeNode      = regexp.MustCompile(`^\w+://|^[\w.:\[\]-]+:\d+$`)
	groupOption    = regexp.MustCompile(`[?&](master_name|addr)=`)
)

// Parse reads lists of nodes. An error gives a node's position and never its
// text, any part of which may be a password.
func Parse(lists []string) ([]Node, error) {
	var nodes []Node
	for _, list := range lists {
		texts := split(list)
		for i, text := range texts {
			node, err := parseNode(text)
			if i > 0 {
				err = cmp.Or(checkBreak(nodes[len(nodes)-1], texts[i-1], text), err)
			}
			if err != nil {
				return nil, fmt.Errorf("node %d %w", len(nodes)+1, cmp.Or(checkCutPassword(texts[i:]), err))
			}
			nodes = append(nodes, node)
		}
	}
	return nodes, nil
}

// checkCutPassword finds a URL whose @ comes only after a comma or a space.
func checkCutPassword(texts []string) error {
	if !hasScheme(texts[0]) || strings.Contains(texts[0], "@") {
		return nil
	}
	for _, text := range texts[1:] {
		if hasScheme(text) {
			break
		}
		if strings.Contains(text, "@") {
			return errors.New("seems to end inside its password: " + cutHint)
		}
	}
	return nil
}

func hasScheme(text string) bool { return strings.Contains(text, "://") }

// checkBreak refuses text that looks like the rest of the node before it, cut off at
// a comma or a space. The rest of a password would be dialled, and shown as a name.
func checkBreak(before Node, beforeText, text string) error {
	if _, ok := before.(group); ok && endsInPassword.MatchString(beforeText) && !wholeNode.MatchString(text) {
		return errors.New("may be the rest of a password: write it as host:port or a URL, or " + queryEncodeHint)
	}
	if !hasScheme(text) && hasScheme(beforeText) && strings.Contains(text, "@") && !groupOption.MatchString(text) {
		return errors.New("has credentials but no scheme: begin it with redis://, or " + cutHint)
	}
	if !hasScheme(text) && groupOption.MatchString(text) {
		return errors.New("may be the rest of the node before it: begin it with redis://, or " + addrHint)
	}
	return nil
}

func parseNode(text string) (Node, error) {
	u, err := parseURL(text)
	if err != nil {
		return nil, err
	}
	switch query := u.Query(); {
	case u.Scheme == "unix":
		return parseServer(u)
	case query.Has("master_name"):
		return parseGroup(u)
	case slices.ContainsFunc(clusterOnly, query.Has):
		return parseCluster(u)
	}
	if err := checkHost(u); err != nil {
		return nil, err
	}
	return parseServer(u)
}

// checkHost also brings the host into the form in which two spellings are equal.
func checkHost(u *url.URL) error {
	switch host := u.Hostname(); {
	case strings.Contains(u.Path+u.RawQuery, "@"):
		return errors.New("has an @ after its host: " + encodeHint)
	case host == "":
		return errors.New("has no host")
	case strings.ContainsAny(host, ";=") || (strings.Contains(host, ":") && !strings.HasPrefix(u.Host, "[")):
		return whyNoHost(u.Host)
	}
	port := u.Port()
	if port == "" {
		port = "6379"
	}
	if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 {
		return errors.New("has a port outside 1 to 65535")
	}
	u.Host = net.JoinHostPort(strings.ToLower(u.Hostname()), port)
	return nil
}
