// Package dial makes go-redis clients from node lists as people type them.
package dial

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"
	"unicode"

	"github.com/redis/go-redis/v9"
)

const encodeHint = "percent-encode any , / ? # % or space in a password"

// Parse reads lists of nodes. An error gives a node's position and never its
// text, any part of which may be a password.
func Parse(lists []string) ([]*redis.Options, error) {
	var nodes []*redis.Options
	for _, list := range lists {
		for text := range strings.FieldsFuncSeq(list, isSeparator) {
			if text = strings.Trim(text, `"'`); text == "" {
				continue
			}
			node, err := parseNode(text)
			if err != nil {
				return nil, fmt.Errorf("node %d %w", len(nodes)+1, err)
			}
			nodes = append(nodes, node)
		}
	}
	return nodes, nil
}

func isSeparator(r rune) bool { return r == ',' || unicode.IsSpace(r) }

func parseNode(text string) (*redis.Options, error) {
	if !strings.Contains(text, "://") {
		switch {
		case strings.Contains(text, "@"): // perhaps the tail of a password with a comma
			return nil, errors.New("has credentials but no scheme: write redis://user:password@host:port, and " + encodeHint)
		case strings.HasPrefix(text, "/"):
			text = "unix://" + text
		default:
			text = "redis://" + text
		}
	}
	u, err := url.Parse(text)
	if err != nil || strings.Contains(text, "#") {
		return nil, errors.New("is neither host:port nor a URL: " + encodeHint)
	}
	switch u.Scheme {
	case "redis", "rediss", "valkey", "valkeys":
		u.Scheme = strings.Replace(u.Scheme, "valkey", "redis", 1)
		if err := checkHost(u); err != nil {
			return nil, err
		}
	case "unix":
		if u.Host != "" || u.Path == "" {
			return nil, errors.New("needs an absolute socket path, as in unix:///run/redis.sock")
		}
	default:
		return nil, errors.New("has an unknown scheme: use redis, rediss, valkey, valkeys or unix")
	}
	// As for redis-cli, a lone word before the @ is the password.
	if _, hasPassword := u.User.Password(); u.User != nil && !hasPassword {
		u.User = url.UserPassword("", u.User.Username())
	}
	node, err := redis.ParseURL(u.String())
	if err != nil {
		return nil, errors.New("has a database that is not a number, or an option that go-redis does not know")
	}
	return node, nil
}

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
