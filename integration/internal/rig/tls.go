package rig

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/internal/redisproc"
)

// StartTLS starts n servers that also listen for TLS, and there ask for a client
// certificate. It returns the TLS addresses and a configuration that they accept.
func StartTLS(t testing.TB, n int) (nodes Set, addrs []string, config *tls.Config) {
	t.Helper()
	certFile, keyFile := selfSigned(t)
	for range n {
		port := reservePort(t)
		nodes = append(nodes, Start(t, 1, "--tls-port", port.String(),
			"--tls-cert-file", certFile, "--tls-key-file", keyFile, "--tls-ca-cert-file", certFile)...)
		addrs = append(addrs, port.Addr())
	}
	return nodes, addrs, trusting(t, certFile, keyFile)
}

// reservePort finds a port for a server's second listener.
func reservePort(t testing.TB) *redisproc.Port {
	port, err := redisproc.ReservePort()
	require.NoError(t, err)
	t.Cleanup(port.Release)
	return port
}

// trusting returns a client's configuration that trusts the certificate, and presents it.
func trusting(t testing.TB, certFile, keyFile string) *tls.Config {
	pair, err := tls.LoadX509KeyPair(certFile, keyFile)
	require.NoError(t, err)
	roots := x509.NewCertPool()
	roots.AddCert(pair.Leaf)
	return &tls.Config{RootCAs: roots, Certificates: []tls.Certificate{pair}}
}

// selfSigned writes one certificate that serves as authority, server and client.
func selfSigned(t testing.TB) (certFile, keyFile string) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: "go-redlock test"},
		NotBefore:             time.Now().Add(-time.Hour),
		NotAfter:              time.Now().Add(time.Hour),
		IPAddresses:           []net.IP{net.IPv4(127, 0, 0, 1)},
		KeyUsage:              x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
		IsCA:                  true,
		BasicConstraintsValid: true,
	}
	certDER, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	require.NoError(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(t, err)

	write := func(kind string, der []byte) string {
		path := filepath.Join(t.TempDir(), "file.pem")
		require.NoError(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
		return path
	}
	return write("CERTIFICATE", certDER), write("PRIVATE KEY", keyDER)
}
