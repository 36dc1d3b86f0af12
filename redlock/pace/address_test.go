package pace_test

import (
	"net/http"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/goredlock/go-redlock/redlock/pace"
)

func TestAClientsAddressIsItsKey(t *testing.T) {
	direct := pace.ByAddress("ip/")
	proxied := pace.ByAddress("ip/", netip.MustParsePrefix("10.0.0.0/8"))
	for _, c := range []struct {
		remote          string
		forwarded       []string
		direct, proxied string
	}{
		{"192.0.2.1:4000", nil, "192.0.2.1", "192.0.2.1"},
		{"192.0.2.1:4000", []string{"198.51.100.1"}, "192.0.2.1", "192.0.2.1"},
		{"[::ffff:192.0.2.1]:4000", nil, "192.0.2.1", "192.0.2.1"},
		{"[2001:db8:0:1ff:1:2:3:4%eth0]:4000", nil, "2001:db8:0:100::/56", "2001:db8:0:100::/56"},
		{"10.0.0.1:4000", []string{"203.0.113.9, 198.51.100.1:80", " 10.0.0.2"}, "10.0.0.1", "198.51.100.1"},
		{"10.0.0.1:4000", []string{"2001:db8::1"}, "10.0.0.1", "2001:db8::/56"},
		{"10.0.0.1:4000", []string{"198.51.100.1, nonsense"}, "10.0.0.1", "10.0.0.1"},
		{"@", []string{"198.51.100.1"}, "unknown", "unknown"},
	} {
		r := &http.Request{RemoteAddr: c.remote, Header: http.Header{"X-Forwarded-For": c.forwarded}}
		assert.Equal(t, "ip/"+c.direct, direct(r))
		assert.Equal(t, "ip/"+c.proxied, proxied(r))
	}
}
