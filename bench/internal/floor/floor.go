// Package floor sends the commands of a lock and an unlock over raw sockets, with no client
// logic. Its rate is about the most that the machine and the servers allow any library.
package floor

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"sync"

	"github.com/redis/go-redis/v9"
)

const (
	value         = "00000000-0000-4000-8000-000000000000" // as long as a real lock's
	releaseScript = `if redis.call("GET", KEYS[1]) == ARGV[1] then return redis.call("DEL", KEYS[1]) end return 0`
)

// Sockets holds one connection to each node. It serves one goroutine, and after an error it
// is good only for Close.
type Sockets struct {
	conns          []net.Conn // the awaited ones come first
	awaited        int
	releaseSHA     string
	request, reply []byte
	discarding     sync.WaitGroup
}

// Dial connects to the nodes. All get every command, but only the awaited ones' replies are
// waited for and checked.
func Dial(awaited, others []string) (*Sockets, error) {
	s := &Sockets{awaited: len(awaited)}
	for _, addr := range slices.Concat(awaited, others) {
		if err := s.connect(addr); err != nil {
			s.Close()
			return nil, fmt.Errorf("floor: %s: %w", addr, err)
		}
	}
	for _, conn := range s.conns[s.awaited:] {
		s.discarding.Go(func() { _, _ = io.Copy(io.Discard, conn) })
	}
	return s, nil
}

func (s *Sockets) connect(addr string) error {
	loader := redis.NewClient(&redis.Options{Addr: addr})
	defer func() { _ = loader.Close() }()
	sha, err := loader.ScriptLoad(context.Background(), releaseScript).Result()
	if err != nil {
		return err
	}
	conn, err := net.Dial("tcp", addr)
	if err != nil {
		return err
	}
	s.releaseSHA, s.conns = sha, append(s.conns, conn)
	return nil
}

// Lock sets all the names, in one write to each node.
func (s *Sockets) Lock(names []string) error {
	for _, name := range names {
		s.queue("SET", name, value, "NX", "PX", "10000")
	}
	return s.exchange(len(names), []byte("+OK\r\n"))
}

// Unlock compares and deletes all the names, in one write to each node.
func (s *Sockets) Unlock(names []string) error {
	for _, name := range names {
		s.queue("EVALSHA", s.releaseSHA, "1", name, value)
	}
	return s.exchange(len(names), []byte(":1\r\n"))
}

// Close ends the connections.
func (s *Sockets) Close() {
	for _, conn := range s.conns {
		_ = conn.Close()
	}
	s.discarding.Wait()
}

func (s *Sockets) queue(args ...string) {
	s.request = appendHeader(s.request, '*', len(args))
	for _, arg := range args {
		s.request = appendHeader(s.request, '$', len(arg))
		s.request = append(append(s.request, arg...), "\r\n"...)
	}
}

func appendHeader(buf []byte, kind byte, n int) []byte {
	return append(strconv.AppendInt(append(buf, kind), int64(n), 10), "\r\n"...)
}

// exchange sends what is queued and expects want, n times, from each awaited node. No refusal
// is shorter than the success that it replaces, so reading a fixed length cannot hang.
func (s *Sockets) exchange(n int, want []byte) error {
	request := s.request
	s.request = s.request[:0]
	for _, conn := range s.conns {
		if _, err := conn.Write(request); err != nil {
			return err
		}
	}
	size := n * len(want)
	s.reply = slices.Grow(s.reply[:0], size)[:size]
	for _, conn := range s.conns[:s.awaited] {
		if _, err := io.ReadFull(conn, s.reply); err != nil {
			return err
		}
		if bytes.Count(s.reply, want) != n {
			return fmt.Errorf("floor: %s did not answer %q to every command", conn.RemoteAddr(), want)
		}
	}
	return nil
}
