package pace

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// networkBits is the length of the IPv6 prefix that counts as one client. A provider commonly gives
// a household that many, with any of whose addresses it could otherwise start a fresh limit.
const networkBits = 56

// ByAddress returns a key function for [Middleware] that gives each client's address a limit of its own,
// whose name starts with prefix. An IPv6 address counts by its first 56 bits.
//
// It goes by the address of the connection and trusts no header, as a client can write any. If the
// connection comes from one of proxies, it takes the last address in X-Forwarded-For that is not a
// proxy's. Requests that have no address, as on a Unix socket, share one limit.
func ByAddress(prefix string, proxies ...netip.Prefix) func(*http.Request) string {
	proxies = slices.Clone(proxies)
	return func(r *http.Request) string {
		client := parseAddress(r.RemoteAddr)
		hops := strings.Join(r.Header.Values("X-Forwarded-For"), ",")
		for hops != "" && slices.ContainsFunc(proxies, func(p netip.Prefix) bool { return p.Contains(client) }) {
			comma := strings.LastIndexByte(hops, ',')
			hop := parseAddress(strings.TrimSpace(hops[comma+1:]))
			if !hop.IsValid() {
				break
			}
			client, hops = hop, hops[:max(comma, 0)]
		}
		switch {
		case client.Is4():
			return prefix + client.String()
		case client.Is6():
			return prefix + netip.PrefixFrom(client, networkBits).Masked().String()
		default:
			return prefix + "unknown"
		}
	}
}

// parseAddress takes an address with or without a port. It returns the zero value for anything else.
func parseAddress(text string) netip.Addr {
	if withPort, err := netip.ParseAddrPort(text); err == nil {
		text = withPort.Addr().String()
	}
	addr, _ := netip.ParseAddr(text)
	return addr.Unmap().WithZone("")
}
