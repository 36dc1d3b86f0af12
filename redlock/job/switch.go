package job

import (
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
)

// Switch turns a job on or off. The zero value is on. It can be set, or decoded
// again, while the job is in use.
type Switch struct {
	// Not an atomic.Bool, which would forbid copying a configuration that has one.
	off uint32
}

// On reports whether the switch is on.
func (s *Switch) On() bool { return atomic.LoadUint32(&s.off) == 0 }

// Set turns the switch on or off.
func (s *Switch) Set(on bool) {
	var off uint32
	if !on {
		off = 1
	}
	atomic.StoreUint32(&s.off, off)
}

// UnmarshalText implements [encoding.TextUnmarshaler] for true, false, on, off, yes,
// no, 1 and 0, in any case. Empty text changes nothing.
func (s *Switch) UnmarshalText(text []byte) error {
	switch strings.ToLower(strings.TrimSpace(string(text))) {
	case "":
	case "true", "on", "yes", "1":
		s.Set(true)
	case "false", "off", "no", "0":
		s.Set(false)
	default:
		return fmt.Errorf("job: the switch is %.*q, and must be on or off, or true or false", maxSettingBytes, text)
	}
	return nil
}

// UnmarshalJSON implements [encoding/json.Unmarshaler] for a boolean or a string.
func (s *Switch) UnmarshalJSON(data []byte) error { return unmarshalJSON(data, s) }

// MarshalText implements [encoding.TextMarshaler].
func (s Switch) MarshalText() ([]byte, error) { return strconv.AppendBool(nil, s.On()), nil }
