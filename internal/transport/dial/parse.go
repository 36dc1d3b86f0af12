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
	"unicode"
)

const (
	encodeHint      = "percent-encode any , / ? # % or space in a password"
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
		previous := ""
		for text := range strings.FieldsFuncSeq(list, isSeparator) {
			if text = strings.Trim(text, `"'`); text == "" {
				continue
			}
			node, err := parseNode(text)
			if previous != "" {
				err = cmp.Or(checkBreak(nodes[len(nodes)-1], previous, text), err)
			}
			if err != nil {
				return nil, fmt.Errorf("node %d %w", len(nodes)+1, err)
			}
			nodes, previous = append(nodes, node), text
		}
	}
	return nodes, nil
}

func isSeparator(r rune) bool { return r == ',' || unicode.IsSpace(r) }

// checkBreak refuses text that looks like the rest of the node before it, cut off at
// a comma or a space. The rest of a password would be dialled, and shown as a name.
func checkBreak(before Node, beforeText, text string) error {
	if _, ok := before.(group); ok && endsInPassword.MatchString(beforeText) && !wholeNode.MatchString(text) {
		return errors.New("may be the rest of a password: write it as host:port or a URL, or " + queryEncodeHint)
	}
	if !strings.Contains(text, "://") && groupOption.MatchString(text) {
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

// parseURL returns a URL with one of go-redis's three schemes.
func parseURL(text string) (*url.URL, error) {
	if !strings.Contains(text, "://") {
		switch {
		case strings.Contains(text, "@"): // perhaps the tail of a password with a comma
			return nil, errors.New("has credentials but no scheme: write redis://user:password@host:port, and " + encodeHint)
		case strings.Contains(text, "password=") && groupOption.MatchString(text):
			return nil, errors.New("has a password but no scheme: begin it with redis://, and " + addrHint)
		case strings.HasPrefix(text, "/"):
			text = "unix://" + text
		default:
			text = "redis://" + text
		}
	}
	u, err := url.Parse(text)
	if err != nil || strings.Contains(text, "#") {
		if head, _, _ := strings.Cut(text, "?"); strings.Contains(head, "&") && !strings.Contains(head, "@") {
			return nil, errors.New("has an & before any ?: options follow a ?, and " + addrHint)
		}
		return nil, errors.New("is neither host:port nor a URL: " + encodeHint)
	}
	switch {
	case slices.Contains([]string{"redis", "rediss", "valkey", "valkeys"}, u.Scheme):
		u.Scheme = strings.Replace(u.Scheme, "valkey", "redis", 1)
	case u.Scheme == "unix":
		if u.Host != "" || u.Path == "" {
			return nil, errors.New("needs an absolute socket path, as in unix:///run/redis.sock")
		}
	case strings.Contains(u.Scheme, "sentinel"):
		return nil, errors.New("has another library's scheme: write redis://host:26379?master_name=NAME&addr=host2:26379")
	case strings.Contains(u.Scheme, "cluster"):
		return nil, errors.New("has another library's scheme: write redis://host:port?addr=host2:port")
	default:
		return nil, errors.New("has an unknown scheme: use redis, rediss, valkey, valkeys or unix")
	}
	// As for redis-cli, a lone word before the @ is the password.
	if _, hasPassword := u.User.Password(); u.User != nil && !hasPassword {
		u.User = url.UserPassword("", u.User.Username())
	}
	return u, nil
}

// checkHost also brings the host into the form in which two spellings are equal.
func checkHost(u *url.URL) error {
	switch host := u.Hostname(); {
	case strings.Contains(u.Path+u.RawQuery, "@"):
		return errors.New("has an @ after its host: " + encodeHint)
	case host == "":
		return errors.New("has no host")
	case strings.ContainsAny(host, ";=") || (strings.Contains(host, ":") && !strings.HasPrefix(u.Host, "[")):
		return errors.New("is not one host:port: put commas between nodes, and brackets around an IPv6 address")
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
