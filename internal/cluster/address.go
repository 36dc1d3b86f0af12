package cluster

import (
	"net"
	"strings"
)

// Reachable makes an address that the server at origin gave fit to dial. A server that does not
// know its own host leaves it out or says loopback, a port that is not known is zero, and an
// IPv6 host in a redirection has no brackets.
func Reachable(addr, origin string) string {
	colon := strings.LastIndexByte(addr, ':')
	if colon < 0 {
		return addr
	}
	host, port := strings.Trim(addr[:colon], "[]"), addr[colon+1:]
	if originHost, originPort, err := net.SplitHostPort(origin); err == nil {
		if host == "" || (isLoopback(host) && !isLoopback(originHost)) {
			host = originHost
		}
		if port == "0" {
			port = originPort
		}
	}
	return net.JoinHostPort(host, port)
}

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }
