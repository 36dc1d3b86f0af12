//go:build unix

package cli

import (
	"crypto/x509"
	"encoding/pem"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
)

var varying = regexp.MustCompile(`("(id|node|since|version|\w+_ms)": )("[^"]+"|[\d.]+)`)

// sentences matches advice, whose wording may change.
var sentences = regexp.MustCompile(`"advice": \[[^\]]*\]`)

// shape is a process's JSON with 0 for the values that differ from run to run.
func shape(p *process) string { return varying.ReplaceAllString(p.exits(0).out(), "${1}0") }

func TestJSONShapes(t *testing.T) {
	t.Parallel()
	h := newHost(t, rig.Start(t, 1).Addrs()...)
	assert.JSONEq(t, `{"locks": []}`, shape(h.start("list --json")))
	assert.JSONEq(t, `{"verdict": "ok", "majority": 1, "voters": 1, "spare": 0, "nodes": [{"node": 0, "reachable": true,
		"error": "", "round_trip_ms": 0, "version": 0, "uptime_ms": 0, "young": false, "warnings": [],
		"refusal": "", "kind": "plain", "replicas": 0, "shards": []}], "advice": []}`,
		sentences.ReplaceAllString(shape(h.start("doctor --ttl 1h --json")), `"advice": []`))

	h.hold("--label me a")
	const hold = `{"id": 0, "kind": "exclusive", "label": "me", "remaining_ms": 0, "since": 0}`
	const held = `"holds": [` + hold + `], "waiting": 0`
	assert.JSONEq(t, `{"name": "a", "key": "a", "waiters": [], "permits": 0, "state": "held", `+held+`, "nodes": [{"node": 0, "error": "", `+held+`}]}`,
		shape(h.start("status --json a")))
	assert.JSONEq(t, `{"locks": [{"name": "a", "waiters": [], "permits": 0, "state": "held", `+held+`}]}`, shape(h.start("list --json")))
	assert.JSONEq(t, `{"name": "a", "released": `+hold+`}`, shape(h.start("release --force --json a")))
}

func TestListAndStatus(t *testing.T) {
	h, nodes := setUp(t)
	h.hold("--prefix app: --label one job*1")
	h.hold("--prefix app: --label two job2")
	h.hold("outside")
	nodes[0].Kill()
	assert.Regexp(t, `^NAME .*\njob\*1 +held .* one\njob2 +held .* two\n$`, h.start("list --prefix app:").exits(0).out())
	assert.NotContains(t, h.start("list --prefix app: job*").exits(0).out(), "job2")
	status := h.start("status app:job2").exits(0).out()
	assert.Contains(t, status, "app:job2: held, 0 waiting")
	assert.Contains(t, status, nodes[0].Addr()+": ")
}

func TestReleaseFreesOnlyTheHoldNamed(t *testing.T) {
	h, _ := setUp(t)
	assert.Contains(t, h.start("release --force a").exits(1).errs(), "is free")
	holders := map[string]*process{"one": h.hold("-s --ttl 3s --label one a"), "two": h.hold("-s --ttl 3s --label two a")}
	assert.Contains(t, h.start("release --force a").exits(1).errs(), "--id")

	holds := h.status("a").Holds
	require.Len(t, holds, 2)
	h.start("release --force a --id", holds[1].ID).exits(0)
	assert.Contains(t, holders[holds[1].Label].exits(75).errs(), "released by force")
	h.start("release --force a --id", holds[1].ID).exits(1)
	assert.Equal(t, holds[:1], h.status("a").Holds)
}

func TestAForeignKeyIsNeitherShownNorDeletedByMistake(t *testing.T) {
	h, nodes := setUp(t)
	nodes.Do("set", "a", "secret")
	assert.NotContains(t, h.start("status a").exits(0).out(), "secret")
	h.start("release --force a").exits(1)
	assert.Equal(t, "secret", nodes.AwaitHeld("a"))
	h.start("release --force a --id", h.status("a").Holds[0].ID).exits(0)
	h.script("-w 5 a", "true").exits(0)
}

func TestDoctor(t *testing.T) {
	h, nodes := setUp(t)
	nodes[0].Kill()
	assert.Contains(t, h.start("doctor").exits(0).out(), "ok: 2 of 3")
	nodes[1].Do("config", "set", "maxmemory", "1gb", "maxmemory-policy", "allkeys-lru")
	assert.Contains(t, h.start("doctor").exits(78).out(), "noeviction")
}

func TestPasswords(t *testing.T) {
	t.Parallel()
	addr := rig.Start(t, 1, "--requirepass", "hunter2")[0].Addr()
	right, wrong := newHost(t, "redis://:hunter2@"+addr), newHost(t, "redis://:hunter3@"+addr)
	for _, line := range []string{"run -n a -- true", "doctor", "doctor --json", "status a", "list"} {
		good, bad := right.start(line).exits(0), wrong.start(line).exits(69)
		assert.Contains(t, bad.out()+bad.errs(), "WRONGPASS")
		assert.NotContains(t, good.out()+good.errs()+bad.out()+bad.errs(), "hunter")
	}
}

func TestTLSWithAPrivateAuthority(t *testing.T) {
	t.Parallel()
	_, addrs, config := rig.StartTLS(t, 1)
	h, pair := newHost(t, addrs...), config.Certificates[0]
	key, err := x509.MarshalPKCS8PrivateKey(pair.PrivateKey)
	require.NoError(t, err)
	for file, block := range map[string]*pem.Block{
		"cert": {Type: "CERTIFICATE", Bytes: pair.Certificate[0]}, "key": {Type: "PRIVATE KEY", Bytes: key},
	} {
		require.NoError(t, os.WriteFile(filepath.Join(h.dir, file), pem.EncodeToMemory(block), 0o600))
	}
	h.script("--tls-ca cert --tls-cert cert --tls-key key a", "true").exits(0)
	assert.Contains(t, h.start("doctor --node-timeout 5s --tls-cert cert --tls-key key").exits(69).out(), "unknown authority")
}

// It runs alone. One process interprets the Lua of all five nodes, and beside other tests' processes
// it gets too little of the processor to answer within the node time-out.
func TestDevServesNodes(t *testing.T) {
	h := newHost(t)
	dev := h.start("dev")
	h.await(dev.stdout, "\n")
	h.nodes = strings.TrimPrefix(dev.out(), "export REDLOCK_NODES=")
	assert.Contains(t, h.start("doctor").exits(0).out(), "ok: 5 of 5")
	h.hold("a")
	h.script("-n a", "true").exits(1)
	assert.Regexp(t, `\na +held`, h.start("list").exits(0).out())
	dev.signal(syscall.SIGTERM).exits(0)
}
