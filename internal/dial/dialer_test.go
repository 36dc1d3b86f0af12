package dial

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// serveTLS accepts handshakes with a certificate for one host only, and returns its port.
func serveTLS(t *testing.T, roots *x509.CertPool, host string) string {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), DNSNames: []string{host}}
	if ip := net.ParseIP(host); ip != nil {
		template.DNSNames, template.IPAddresses = nil, []net.IP{ip}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	certificate, err := x509.ParseCertificate(der)
	require.NoError(t, err)
	roots.AddCert(certificate)

	listener, err := tls.Listen("tcp", "127.0.0.1:0", &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: private}}})
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_, _ = io.Copy(io.Discard, conn)
			_ = conn.Close()
		}
	}()
	return strings.TrimPrefix(listener.Addr().String(), "127.0.0.1:")
}

func TestEachServerIsCheckedAgainstItsOwnName(t *testing.T) {
	roots := x509.NewCertPool()
	// Each port is called after the one host that its certificate has.
	ports := strings.NewReplacer(
		"NAME", serveTLS(t, roots, "localhost"), "IP", serveTLS(t, roots, "127.0.0.1"), "OTHER", serveTLS(t, roots, "other.invalid"))

	for _, c := range []struct {
		why, url, serverName, dialled string
		trusted                       bool
	}{
		{"the first host", "rediss://localhost:NAME", "", "localhost:NAME", true},
		{"a further host", "rediss://localhost:NAME?addr=127.0.0.1:IP", "", "127.0.0.1:IP", true},
		{"a shard behind one endpoint", "rediss://127.0.0.1:IP", "", "localhost:NAME", true},
		{"an announced IP with the first host's certificate", "rediss://localhost:IP", "", "127.0.0.1:NAME", true},
		{"the same in a Cluster's URL", "rediss://localhost:IP?addr=127.0.0.1:IP", "", "127.0.0.1:NAME", true},
		{"the same where the URL forbids it", "rediss://localhost:IP?tls_verify_node_host=true", "", "127.0.0.1:NAME", false},
		{"a listed IP with the first host's certificate", "rediss://localhost:IP?addr=127.0.0.1:NAME", "", "127.0.0.1:NAME", false},
		{"an announced name with the first host's certificate", "rediss://127.0.0.1:IP", "", "localhost:IP", false},
		{"an announced IP with a stranger's certificate", "rediss://localhost:NAME", "", "127.0.0.1:OTHER", false},
		{"the name that the user has set", "redis://localhost:NAME", "other.invalid", "127.0.0.1:OTHER", true},
		{"any but the name that the user has set", "redis://localhost:NAME", "other.invalid", "127.0.0.1:NAME", false},
	} {
		var dial redis.DialHook
		client := newClient(t, ports.Replace(c.url), Config{TLS: &tls.Config{RootCAs: roots, ServerName: c.serverName}})
		if cluster, ok := client.(*redis.ClusterClient); ok {
			dial = cluster.Options().Dialer
		} else {
			dial = serverOptions(t, client).Dialer
		}
		conn, err := dial(t.Context(), "tcp", ports.Replace(c.dialled))
		require.NoError(t, err, "the pool must not see a failure")
		if _, err = conn.Write([]byte("x")); c.trusted {
			assert.NoError(t, err, c.why)
		} else {
			assert.ErrorAs(t, err, new(x509.HostnameError), c.why)
		}
		_ = conn.Close()
	}
}

func TestRedissAloneFixesNoServerName(t *testing.T) {
	const options = "rediss://a:1?skip_verify=true"
	config := Config{NodeTimeout: time.Second}
	for _, got := range []*tls.Config{
		serverOptions(t, newClient(t, options, config)).TLSConfig,
		serverOptions(t, newClient(t, options+"&master_name=m", config)).TLSConfig,
		newClient(t, options+"&addr=b:2", config).(*redis.ClusterClient).Options().TLSConfig,
	} {
		assert.Empty(t, got.ServerName)
		assert.True(t, got.InsecureSkipVerify, "the URL's other settings stay")
	}
}
