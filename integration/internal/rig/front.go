package rig

import (
	"bufio"
	"context"
	"hash/crc32"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

// Front stands before real servers, and answers as a [Service] does. With several servers,
// it sends each command to one that it picks by the first key, and checks no other key.
type Front struct {
	service  Service
	targets  []string
	listener net.Listener
	workers  sync.WaitGroup

	mu       sync.Mutex
	calls    map[string]int
	refusals atomic.Int64
}

// StartService starts a server with the service's default settings, and a front for it.
// The args override those settings.
func StartService(t testing.TB, service Service, args ...string) (*Front, *Node) {
	t.Helper()
	node := Start(t, 1, slices.Concat(service.Args, args)...)[0]
	return NewFront(t, service, node.Addr()), node
}

// NewFront starts a front for targets, which are servers, proxies or addresses of the same test.
func NewFront(t testing.TB, service Service, targets ...string) *Front {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	ctx, stop := context.WithCancel(context.Background())
	f := &Front{service: service, targets: targets, listener: listener, calls: map[string]int{}}
	f.workers.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			f.workers.Go(func() { f.serve(ctx, client) })
		}
	})
	t.Cleanup(func() {
		stop()
		_ = listener.Close()
		f.workers.Wait()
	})
	return f
}

// Addr returns the host:port that clients dial.
func (f *Front) Addr() string { return f.listener.Addr().String() }

// Calls returns how often clients have sent a command, refused or not. Its name is in lower case.
func (f *Front) Calls(command string) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.calls[command]
}

// CrossSlots returns how many scripts it has refused for having keys in several slots.
func (f *Front) CrossSlots() int { return int(f.refusals.Load()) }

// upstream is one client's connection to one server.
type upstream struct {
	net.Conn
	replies *bufio.Reader
}

func (f *Front) serve(ctx context.Context, client net.Conn) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	context.AfterFunc(ctx, func() { _ = client.Close() })
	var servers []upstream
	for _, target := range f.targets {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", target)
		if err != nil {
			return
		}
		context.AfterFunc(ctx, func() { _ = conn.Close() })
		servers = append(servers, upstream{conn, bufio.NewReader(conn)})
	}

	for commands := bufio.NewReader(client); ; {
		command, err := readFrame(commands)
		if err != nil || len(command.words) == 0 {
			return
		}
		name := strings.ToLower(command.words[0])
		reply := f.admit(name, command.words)
		if reply == nil && name == "subscribe" { // from here on, replies come unasked
			f.workers.Go(func() {
				defer hangUp()
				_, _ = io.Copy(client, servers[0].replies)
			})
			_, _ = servers[0].Write(command.raw) // if it fails, so does the copy
			_, _ = io.Copy(servers[0], commands)
			return
		}
		if reply == nil {
			reply, err = f.forward(servers, name, command)
		}
		if err == nil {
			_, err = client.Write(reply)
		}
		if err != nil {
			return
		}
	}
}

// admit counts a command, and returns the error reply if the service refuses it.
func (f *Front) admit(name string, words []string) []byte {
	f.mu.Lock()
	f.calls[name]++
	f.mu.Unlock()
	if refusal := f.service.refusal(words); refusal != "" {
		return errorReply(refusal)
	}
	keys := keysOf(name, words)
	if f.service.OneSlot && slices.ContainsFunc(keys, func(key string) bool { return Slot(key) != Slot(keys[0]) }) {
		f.refusals.Add(1)
		return errorReply("CROSSSLOT Keys in request don't hash to the same slot")
	}
	return nil
}

func (f *Front) forward(servers []upstream, name string, command frame) ([]byte, error) {
	if keys := keysOf(name, command.words); len(keys) > 0 {
		servers = servers[int(crc32.ChecksumIEEE([]byte(keys[0]))%uint32(len(servers))):][:1]
	}
	// A command without a key, such as AUTH, goes to all. The first server's reply stands.
	var reply frame
	for _, server := range slices.Backward(servers) {
		_, err := server.Write(command.raw)
		if err == nil {
			reply, err = readFrame(server.replies)
		}
		if err != nil {
			return nil, err
		}
	}
	if name == "info" && len(reply.words) == 1 {
		return bulkString(f.service.Info.rewrite(strings.TrimPrefix(reply.words[0], "txt:"))), nil
	}
	return reply.raw, nil
}

// keysOf knows the commands with keys that the library sends outside its scripts.
func keysOf(name string, words []string) []string {
	switch {
	case len(words) > 2 && (name == "eval" || name == "evalsha"):
		n, _ := strconv.Atoi(words[2]) // the server refuses what is not a number
		return words[3:][:min(max(n, 0), len(words)-3)]
	case len(words) > 1 && (name == "set" || name == "get" || name == "getrange"):
		return words[1:2]
	default:
		return nil
	}
}
