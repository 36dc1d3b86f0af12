package redisproc

import (
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
)

// These ports lie below the ephemeral range, so that no outgoing connection
// takes one while its server is down. So do their cluster bus ports, 10000 up.
const firstPort, portCount = 10000, 10000

// Port is a loopback TCP port that no other user of this package, in any
// process, is given until Release.
type Port struct {
	number int
	// The UDP port of the same number stands for the claim: it has one owner,
	// ends with its process, and leaves the TCP port free to listen on.
	claim net.PacketConn
}

// ReservePort finds a free port. Start calls it; call it yourself only for a
// further listener, such as a server's TLS port.
func ReservePort() (*Port, error) {
	var err error
	for range 100 {
		p := &Port{number: firstPort + rand.IntN(portCount)}
		if p.claim, err = net.ListenPacket("udp4", p.Addr()); err != nil {
			continue
		}
		var probe net.Listener
		if probe, err = net.Listen("tcp4", p.Addr()); err == nil {
			_ = probe.Close()
			return p, nil
		}
		p.Release()
	}
	return nil, fmt.Errorf("redisproc: no free port: %w", err)
}

// String returns the port's number.
func (p *Port) String() string { return strconv.Itoa(p.number) }

// Addr returns the port as host:port.
func (p *Port) Addr() string { return "127.0.0.1:" + p.String() }

// Release lets others have the port. It may be called again.
func (p *Port) Release() { _ = p.claim.Close() }
