package dial

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// optionName matches a key that can be shown. Any other may be a piece of a password.
var optionName = regexp.MustCompile(`^[A-Za-z][A-Za-z_.-]{0,39}$`)

// readOptions runs one of go-redis's parsers, and words its errors anew, as they
// repeat what was typed.
func readOptions[T any](u *url.URL, parse func(string) (*T, error)) (*T, error) {
	query := u.Query()
	accepts := func(part url.Values) bool {
		probe := *u
		probe.RawQuery = part.Encode()
		_, err := parse(probe.String())
		return err == nil
	}
	if !accepts(nil) {
		return nil, errors.New("has a database that is not a number")
	}
	for _, key := range slices.Sorted(maps.Keys(query)) {
		switch {
		case accepts(url.Values{key: query[key]}) && !overflows(key, query[key]):
		case accepts(url.Values{key: {""}}): // go-redis knows the key, so it is no part of a password
			return nil, fmt.Errorf("has a bad value for the option %s", key)
		case slices.Contains([]string{"username", "password", "sentinel_username", "sentinel_password"}, key):
			return nil, fmt.Errorf("cannot take the option %s: write redis://user:password@host:port", key)
		case query.Has("password"):
			return nil, errors.New("has an option that go-redis does not know: check its name, and " + queryEncodeHint)
		case optionName.MatchString(key) && query.Get(key) != "" && !strings.Contains(query.Encode(), "%40"):
			return nil, fmt.Errorf("has the option %s, which go-redis does not know for this kind of node", key)
		default:
			return nil, errors.New("has an option that go-redis does not know for this kind of node")
		}
	}
	options, err := parse(u.String())
	if err != nil {
		return nil, errors.New("has options that go-redis does not take together")
	}
	return options, nil
}

// overflows reports a number of connections at which go-redis would panic.
func overflows(key string, values []string) bool {
	_, err := strconv.ParseInt(values[len(values)-1], 10, 32)
	return errors.Is(err, strconv.ErrRange) && (strings.HasSuffix(key, "pool_size") || strings.HasSuffix(key, "_conns"))
}

// strictQuery is u.Query, which silently drops an option that it cannot decode.
func strictQuery(u *url.URL) (url.Values, error) {
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return nil, errors.New("has a ; or a stray % in its options: put & between them, and " + queryEncodeHint)
	}
	return query, nil
}

// takeHosts checks the URL's host and those of its addr options, which it removes from
// query. It returns them sorted, so that two lists of the same hosts give one name.
func takeHosts(u *url.URL, query url.Values) ([]string, error) {
	first := url.URL{Host: u.Host, Path: u.Path}
	if err := checkHost(&first); err != nil {
		return nil, err
	}
	hosts := []string{first.Host}
	for i, addr := range query["addr"] {
		further, err := url.Parse("//" + addr)
		if err != nil || further.Host != addr || further.Port() == "" || strings.ContainsAny(addr, ",&") || checkHost(further) != nil {
			return nil, fmt.Errorf("has an addr (number %d) that is not one host:port: %s", i+1, addrHint)
		}
		hosts = append(hosts, further.Host)
	}
	query.Del("addr")
	slices.Sort(hosts)
	return slices.Compact(hosts), nil
}
