package network

import (
	"bytes"
	"fmt"
	"net"
	"strconv"
	"strings"
)

// translator rewrites a Sentinel's replies on one connection, so that they name a worker's links
// in place of the servers. A client that is opened by URL dials whatever it is told, and would
// otherwise go round its links.
type translator struct {
	links   map[string]string // by announced host:port
	pending []byte            // the start of an element whose end has not arrived
	// A reply gives a host and its port as separate elements. These are the port that is
	// to follow the latest host, and its replacement.
	port, linkPort string
}

// translate takes the next bytes of the stream, and returns the elements that are now whole.
func (t *translator) translate(data []byte) (out []byte) {
	t.pending = append(t.pending, data...)
	for {
		header, rest, whole := bytes.Cut(t.pending, []byte("\r\n"))
		if !whole {
			return out
		}
		digits, isString := bytes.CutPrefix(header, []byte("$"))
		size, err := strconv.Atoi(string(digits))
		if !isString || err != nil || size < 0 {
			out, t.pending = fmt.Appendf(out, "%s\r\n", header), rest
			continue
		}
		if len(rest) < size+2 {
			return out
		}
		text := t.rename(string(rest[:size]))
		out, t.pending = fmt.Appendf(out, "$%d\r\n%s\r\n", len(text), text), rest[size+2:]
	}
}

func (t *translator) rename(text string) string {
	if t.port != "" && text == t.port {
		t.port = ""
		return t.linkPort
	}
	for announced, link := range t.links {
		host, port, _ := net.SplitHostPort(announced)
		linkHost, linkPort, _ := net.SplitHostPort(link)
		if text == host {
			t.port, t.linkPort = port, linkPort
			return linkHost
		}
		text = strings.ReplaceAll(text, host+" "+port, linkHost+" "+linkPort) // as in +switch-master
	}
	return text
}
