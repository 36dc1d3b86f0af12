package dial

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	// credentials matches up to the last @ before the path, which is where net/url ends them.
	credentials = regexp.MustCompile(`^\w+://[^/?#]*@`)
	// mustEncode matches what net/url refuses in a password, although it has no other meaning there.
	mustEncode   = regexp.MustCompile("[\"<>[\\\\\\]^`{|}[:^ascii:]]")
	strayPercent = regexp.MustCompile(`%(.?$|[^[:xdigit:]]|.[^[:xdigit:]])`)
	// oneColon matches a host and what stands in the place of its port.
	oneColon = regexp.MustCompile(`^(\[[^]]*]|[^:]*):([^:]*)$`)
)

// parseURL returns a URL with one of go-redis's three schemes.
func parseURL(text string) (*url.URL, error) {
	if !hasScheme(text) {
		switch {
		case strings.Contains(text, "@"):
			return nil, errors.New("has credentials but no scheme: write redis://user:password@host:port")
		case strings.Contains(text, "password=") && groupOption.MatchString(text):
			return nil, errors.New("has a password but no scheme: begin it with redis://, and " + addrHint)
		case strings.HasPrefix(text, "/"):
			text = "unix://" + text
		default:
			text = "redis://" + text
		}
	}
	text = credentials.ReplaceAllStringFunc(text, func(start string) string {
		return mustEncode.ReplaceAllStringFunc(start, url.QueryEscape)
	})
	u, err := url.Parse(text)
	if err != nil || strings.Contains(text, "#") {
		return nil, whyNoURL(text)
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
		return nil, errScheme
	}
	// As for redis-cli, a lone word before the @ is the password.
	if _, hasPassword := u.User.Password(); u.User != nil && !hasPassword {
		u.User = url.UserPassword("", u.User.Username())
	}
	return u, takeTLSOption(u)
}

// takeTLSOption turns other libraries' ssl=true or tls=true into the scheme.
func takeTLSOption(u *url.URL) error {
	var rest []string
	asked := map[bool]bool{}
	for option := range strings.SplitSeq(u.RawQuery, "&") {
		key, value, _ := strings.Cut(strings.ToLower(option), "=")
		if (key != "ssl" && key != "tls") || strings.ContainsAny(value, ";%@") { // those are reported elsewhere
			rest = append(rest, option)
			continue
		}
		on, err := strconv.ParseBool(value)
		if err != nil {
			return fmt.Errorf("has a bad value for the option %s: write true or false", key)
		}
		asked[on] = true
		if asked[false] && (asked[true] || u.Scheme == "rediss") {
			return fmt.Errorf("turns TLS both on and off: leave out the option %s, and begin with rediss:// for TLS", key)
		}
	}
	if asked[true] {
		if u.Scheme == "unix" {
			return errors.New("is a Unix socket, which has no TLS")
		}
		u.Scheme = "rediss"
	}
	u.RawQuery = strings.Join(rest, "&")
	return nil
}

// whyNoURL finds what is wrong with text. net/url's own error would repeat a part of it.
func whyNoURL(text string) error {
	scheme, rest, _ := strings.Cut(text, "://")
	head, _, _ := strings.Cut(rest, "?")
	switch at := strings.LastIndex(rest, "@"); {
	case strings.Contains(scheme, "="):
		return errSetting
	case strings.Contains(rest, "#") && strings.Contains(rest, "password="):
		return errors.New("has a #: " + queryEncodeHint)
	case at >= 0 && !strings.Contains(rest[:at], "password=") && (strings.ContainsAny(rest[:at], "/?#") || strayPercent.MatchString(rest[:at])):
		return errors.New("has one of / ? # % before its @: percent-encode them in a password, as %2F %3F %23 %25")
	case strings.Contains(rest, "#"):
		return errors.New("has a #: a list of nodes cannot have comments")
	case strings.Contains(head, "&") && at < 0:
		return errors.New("has an & before any ?: options follow a ?, and " + addrHint)
	case !wholeNode.MatchString(scheme + "://"):
		return errScheme
	}
	host, _, _ := strings.Cut(head[strings.LastIndex(head, "@")+1:], "/")
	return whyNoHost(host)
}

var (
	errScheme  = errors.New("has an unknown scheme: use redis, rediss, valkey, valkeys or unix")
	errSetting = errors.New("is a name=value setting, not an address: write each node as host:port, or as " +
		"redis://user:password@host:port/db, with rediss:// for TLS")
)

// whyNoHost finds what is wrong with a host and its port.
func whyNoHost(host string) error {
	switch parts := oneColon.FindStringSubmatch(host); {
	case strings.Contains(host, "="):
		return errSetting
	case strings.ContainsAny(host, "${%"):
		return errors.New("has one of $ { % in its host or port: a variable or a template may not have been filled in")
	case strings.Count(host, "[") != strings.Count(host, "]"):
		return errors.New("has a stray bracket: a list in brackets can have nothing before or after it")
	case parts != nil && strings.Trim(parts[2], "0123456789") != "":
		return errors.New("has a port that is not a number")
	case parts == nil && strings.ContainsAny(host, ":;"):
		return errors.New("is not one host:port: put commas between nodes, and brackets around an IPv6 address")
	default:
		return errors.New("is neither host:port nor a URL: it has a character that no address can have")
	}
}
