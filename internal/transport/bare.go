package transport

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	// bareBuffer has room for several wake-ups, and for any error reply.
	bareBuffer = 1 << 10
	// maxBareString bounds what a stranger's message on our channel can make us allocate.
	maxBareString = 1 << 20
)

var errNotRESP = errors.New("a subscription got a reply that it cannot read")

// bareSubscription is a Subscription that speaks RESP2 on a socket of its own. go-redis gives
// each of its subscriptions 64 KB of buffers, whatever its options say, which is more than all
// else that a waiting client keeps for a node.
//
// It is only for clients that were made from a URL. A caller's may have hooks, or other ways to log in.
type bareSubscription struct {
	conn    net.Conn
	reader  *bufio.Reader
	timeout time.Duration // for a write, or a reply that has begun
	detach  func() bool   // from the context
}

// subscribeBare dials and logs in. It selects no database, as all have the same channels.
func subscribeBare(ctx context.Context, o *redis.Options, timeout time.Duration) Subscription {
	dialing, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	conn, err := o.Dialer(dialing, o.Network, o.Addr)
	if err != nil {
		return failedSubscription{err}
	}
	s := &bareSubscription{conn: conn, reader: bufio.NewReaderSize(conn, bareBuffer), timeout: timeout}
	s.detach = context.AfterFunc(ctx, func() { _ = conn.Close() })
	if o.Username != "" {
		s.introduce("auth", o.Username, o.Password)
	} else if o.Password != "" || o.AuthEmptyPassword {
		s.introduce("auth", o.Password)
	}
	if o.ClientName != "" {
		s.introduce("client", "setname", o.ClientName)
	}
	return s
}

// introduce ignores the reply. A server that wants no password refuses one, and any failure
// that matters comes again at the first SUBSCRIBE.
func (s *bareSubscription) introduce(words ...string) {
	if s.send(words...) == nil {
		_, _ = s.read()
	}
}

func (s *bareSubscription) Add(channel string) error { return s.send("subscribe", channel) }

func (s *bareSubscription) Remove(channel string) error { return s.send("unsubscribe", channel) }

func (s *bareSubscription) Close() {
	s.detach()
	_ = s.conn.Close() // there is nothing to lose
}

func (s *bareSubscription) Receive() (Event, error) {
	for {
		err := s.awaitReply()
		if errors.Is(err, os.ErrDeadlineExceeded) {
			if err = s.send("ping"); err == nil {
				err = s.awaitReply()
			}
		}
		if err != nil {
			return Event{}, err
		}
		words, err := s.read()
		switch {
		case err != nil && !strings.HasPrefix(err.Error(), "NOPERM"):
			return Event{}, err
		case len(words) == 3 && words[0] == "message":
			return Event{Channel: words[1], Message: words[2]}, nil
		case len(words) == 3 && words[0] == "subscribe":
			return Event{Channel: words[1]}, nil
		}
	}
}

// send makes one write, so that a ping cannot land inside another command.
func (s *bareSubscription) send(words ...string) error {
	command := fmt.Appendf(nil, "*%d\r\n", len(words))
	for _, word := range words {
		command = fmt.Appendf(command, "$%d\r\n%s\r\n", len(word), word)
	}
	_ = s.conn.SetWriteDeadline(time.Now().Add(s.timeout)) // if it fails, so does the write
	_, err := s.conn.Write(command)
	return err
}

// awaitReply consumes nothing, so it can be called again after a time-out.
func (s *bareSubscription) awaitReply() error {
	_ = s.conn.SetReadDeadline(time.Now().Add(quietFor)) // if it fails, so does the read
	_, err := s.reader.Peek(1)
	return err
}

func (s *bareSubscription) read() ([]string, error) {
	_ = s.conn.SetReadDeadline(time.Now().Add(s.timeout))
	return readWords(s.reader)
}

// readWords reads one reply, and returns its strings and numbers in order, however they are nested.
func readWords(r *bufio.Reader) (words []string, err error) {
	for left := 1; left > 0; left-- {
		line, err := r.ReadSlice('\n')
		if err != nil {
			return nil, err
		}
		kind, text := line[0], strings.TrimSuffix(string(line[1:]), "\r\n")
		if kind == '-' {
			return nil, errors.New(text)
		}
		if kind == '+' || kind == ':' {
			words = append(words, text)
			continue
		}
		size, err := strconv.Atoi(text)
		switch {
		case err != nil, size > maxBareString, kind != '*' && kind != '$':
			return nil, errNotRESP
		case size < 0: // a null
		case kind == '*':
			left += size
		default:
			word := make([]byte, size+len("\r\n"))
			if _, err := io.ReadFull(r, word); err != nil {
				return nil, err
			}
			words = append(words, string(word[:size]))
		}
	}
	return words, nil
}

// failedSubscription is one that could not connect.
type failedSubscription struct{ err error }

func (s failedSubscription) Add(string) error        { return s.err }
func (s failedSubscription) Remove(string) error     { return s.err }
func (s failedSubscription) Receive() (Event, error) { return Event{}, s.err }
func (s failedSubscription) Close()                  {}
