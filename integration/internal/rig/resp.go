package rig

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// frame is one command or reply, in RESP2 or RESP3.
type frame struct {
	raw   []byte
	words []string // its strings of a given length, in order, however they are nested
}

func readFrame(r *bufio.Reader) (f frame, err error) {
	for left := 1; left > 0; left-- {
		line, err := r.ReadBytes('\n')
		if err != nil {
			return frame{}, err
		}
		f.raw = append(f.raw, line...)
		size, err := strconv.Atoi(string(bytes.TrimSpace(line[1:])))
		if err != nil || size < 0 { // the line is the whole value
			continue
		}
		switch line[0] {
		case '*', '~', '>':
			left += size
		case '%':
			left += 2 * size
		case '$', '=', '!':
			body := make([]byte, size+len("\r\n"))
			if _, err := io.ReadFull(r, body); err != nil {
				return frame{}, err
			}
			f.raw, f.words = append(f.raw, body...), append(f.words, string(body[:size]))
		}
	}
	return f, nil
}

func bulkString(text string) []byte { return fmt.Appendf(nil, "$%d\r\n%s\r\n", len(text), text) }

func errorReply(text string) []byte { return []byte("-" + text + "\r\n") }

// Commands counts the commands in some of a proxy's requests, by their names in lower case.
func Commands(t testing.TB, requests string) map[string]int {
	t.Helper()
	counts := map[string]int{}
	for r := bufio.NewReader(strings.NewReader(requests)); ; {
		if _, err := r.Peek(1); err != nil {
			return counts
		}
		command, err := readFrame(r)
		require.NoError(t, err)
		counts[strings.ToLower(command.words[0])]++
	}
}
