package dial

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"
)

const (
	encodeHint = "percent-encode any , / ? # % or space in a password (in password=, also & + and ;)"
	addrHint   = "give each further host of a Sentinel group or Cluster its own addr=host:port"
)

var (
	// urlParts matches any text, as its scheme, login, host, path and query. net/url would
	// refuse characters such as ^ in a password, and its errors repeat what they refuse.
	urlParts = regexp.MustCompile(`^(?:([\w+.-]+)://)?(?:([^/?]*)@)?([^/?]*)([^?]*)\??(.*)$`)
	hostPort = regexp.MustCompile(`^(\w[\w.-]*|\[.+])(:\d+)?$`)
	// optionName matches a key that can be shown. Any other may be a piece of a password.
	optionName = regexp.MustCompile(`^[A-Za-z][A-Za-z_.-]{0,39}$`)
	// tooManyConns matches a number of connections at which go-redis may panic.
	tooManyConns = regexp.MustCompile(`(pool_size|_conns)=[+-]?\d{10}`)

	schemes = map[string]string{"": "redis", "redis": "redis", "valkey": "redis", "rediss": "rediss", "valkeys": "rediss", "unix": "unix"}
	// notForOneServer has go-redis's further options for a group or a Cluster. Those that
	// route reads are ignored, as a replica's answer about a lock may be stale.
	notForOneServer = strings.Fields(`addr master_name username password replica_only tls_verify_node_host
		read_only route_randomly route_by_latency route_by_latency_tolerance use_disconnected_replicas
		max_redirects failing_timeout_seconds sentinel_auth_empty_password unstable_resp3 disableIdentity identitySuffix`)
)

func (n *Node) parse(text string) error {
	parts := urlParts.FindStringSubmatch(text)
	scheme, login, path, rawQuery := schemes[strings.ToLower(parts[1])], parts[2], parts[4], parts[5]
	user, password, hasPassword := strings.Cut(login, ":")
	user, badUser := url.PathUnescape(user)
	password, badPassword := url.PathUnescape(password)
	query, badQuery := url.ParseQuery(rawQuery)
	*n = Node{query: query, host: parts[3], bare: parts[1] == "", hasDatabase: strings.Trim(path, "/") != "" || query.Get("db") != ""}
	switch {
	case scheme == "":
		return errors.New("has an unknown scheme: use redis, rediss, valkey, valkeys or unix. A Sentinel group is redis://host:26379?master_name=NAME, and " + addrHint)
	case strings.Trim(text, "`“”‘’\u200b") != text:
		return errors.New("begins or ends with a backtick, a curly quote or an invisible space: remove it")
	case strings.Contains(text, "#"), strings.HasPrefix(text, "//"):
		return errors.New("has a # or begins with //: leave out comments, and " + encodeHint)
	case badUser != nil, badPassword != nil:
		return errors.New("has a stray % before its @: " + encodeHint)
	case login != "" && !hasPassword:
		return errors.New("has one word before its @: write :password@ or user:password@")
	case !n.bare && scheme != "unix" && strings.Contains(path+when(!query.Has("master_name"), rawQuery), "@"):
		return errors.New("has an @ after its host: the password goes before the first host only, and " + encodeHint)
	case badQuery != nil:
		return errors.New("has a ; or a stray % in its options: put & between options and commas between nodes, and " + encodeHint)
	case strings.HasPrefix(text, "/"), scheme == "unix" && (n.host != "" || path == "" || query.Has("addr") || query.Has("master_name")):
		return errors.New("needs the scheme unix and one absolute path to be a socket, as in unix:///run/redis.sock")
	}
	for _, key := range []string{"ssl", "tls"} {
		if scheme != "unix" && slices.Equal(query[key], []string{"true"}) {
			scheme = "rediss"
			query.Del(key)
		}
	}
	if scheme != "unix" {
		if err := n.parseHosts(); err != nil {
			return err
		}
	}
	if err := n.parseOptions(scheme + "://" + strings.ToLower(n.host) + path); err != nil {
		return err
	}
	n.options.Username, n.options.Password = user, password
	return n.checkKind()
}

// parseHosts sorts them, so that two URLs with the same hosts give one name.
func (n *Node) parseHosts() error {
	for i, host := range append([]string{n.host}, n.query["addr"]...) {
		u, err := url.Parse("//" + strings.ToLower(host))
		valid := err == nil && hostPort.MatchString(host)
		switch {
		case i > 0 && (!valid || u.Port() == ""):
			return fmt.Errorf("has an addr (number %d) that is not one host:port: %s", i, addrHint)
		case !valid:
			return errors.New(whyNoHost(host))
		}
		port := cmp.Or(u.Port(), "6379")
		if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
			return errors.New("has a port outside 1 to 65535")
		}
		n.listed = append(n.listed, net.JoinHostPort(u.Hostname(), port))
	}
	n.listed = slices.Compact(slices.Sorted(slices.Values(n.listed)))
	return nil
}

func whyNoHost(host string) string {
	for _, mistake := range []struct{ pattern, cause string }{
		{`^(:\d*)?$`, "has no host"},
		{`&`, "has an & before any ?: options follow a ?, and " + addrHint},
		{`=`, "is a name=value setting, not an address: write each node as host:port, or as redis://user:password@host:port/db"},
		{`[${%]`, "has one of $ { % in its host or port: a variable or a template may not have been filled in"},
		{`[][]`, "has a stray bracket: a list in brackets must be a JSON array of strings, with nothing before or after it"},
		{`^[.-]|[^\w.:-]`, "has a bullet, a backslash or another character that no address can have: put only commas between nodes"},
		{`:.*:`, "is not one host:port: put commas between nodes, and brackets around an IPv6 address"},
		{`:$`, "ends in a colon: give its port, or remove it if it is a heading"},
	} {
		if regexp.MustCompile(mistake.pattern).MatchString(host) {
			return mistake.cause
		}
	}
	return "has a port that is not a number"
}

// parseOptions gives go-redis one more option at a time, to find the one at fault: its own errors repeat what was typed.
func (n *Node) parseOptions(address string) (err error) {
	n.options, err = redis.ParseURL(address)
	if err != nil {
		return errors.New("has a path that is neither a database's number nor a socket's")
	}
	given := make(url.Values)
	for _, key := range slices.Sorted(maps.Keys(n.query)) {
		value := n.query.Get(key)
		if !slices.Contains(notForOneServer, key) {
			given.Set(key, value)
		}
		n.options, err = redis.ParseURL(address + "?" + given.Encode())
		_, unknown := redis.ParseURL(address + "?" + url.QueryEscape(key))
		switch {
		case key != "addr" && len(n.query[key]) > 1:
			return errors.New("has an option more than once, as only addr may be: each master_name needs a URL of its own")
		case err == nil && !tooManyConns.MatchString(key+"="+value):
		case key == "ssl", key == "tls":
			return fmt.Errorf("can have the option %s only as %[1]s=true, and not on a Unix socket", key)
		case unknown == nil: // go-redis knows the key, so it is no part of a password
			return fmt.Errorf("has a bad value for the option %s", key)
		case optionName.MatchString(key) && value != "" && !n.query.Has("password") && !strings.Contains(n.query.Encode(), "%40"):
			return fmt.Errorf("has the option %s, which go-redis does not know for this kind of node", key)
		default:
			return errors.New("has an option that go-redis does not know: check its name, and " + encodeHint)
		}
	}
	n.query.Del("db")
	if n.options.TLSConfig != nil {
		n.options.TLSConfig.ServerName = "" // each dial takes the name from its own address
	}
	return nil
}

// checkKind refuses what does not suit a server, a group or a Cluster.
func (n *Node) checkKind() error {
	switch name, isGroup := n.query.Get("master_name"), n.query.Has("master_name"); {
	case isOn(n.query.Get("replica_only")):
		return errors.New("has replica_only, and only a primary can keep a lock")
	case isGroup && !endsInPort.MatchString(n.host):
		return errors.New("needs its Sentinel's port, which is usually 26379")
	case isGroup && (name == "" || strings.ContainsAny(name, "?=@&; ")): // the name is shown, and may have swallowed a password
		return errors.New("has a master_name that is empty, or has one of ? = @ & ; or a space: put & between options")
	case !isGroup && (n.query.Has("username") || n.query.Has("password")):
		return errors.New("takes username= and password= only for a Sentinel group's primary: write redis://user:password@host:port")
	case !isGroup && n.query.Has("addr") && n.options.DB != 0:
		return errors.New("lists a Cluster's hosts, and such a URL cannot select a database: " +
			"give one address, as in redis://host:port/db, if the Cluster has several databases (a Sentinel group needs master_name=)")
	default:
		return nil
	}
}

func isOn(option string) bool { return option != "" && option != "false" && option != "0" }
