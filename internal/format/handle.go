package format

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"strings"
	"time"
)

const handlePrefix = Prefix + "."

// Handle is a hold that was detached.
type Handle struct {
	Names       []string
	Value       string
	Kind        Kind
	TTL         time.Duration
	MinHoldLeft time.Duration
}

// handleJSON has its text as bytes, as JSON would mangle a string that is not UTF-8.
type handleJSON struct {
	Names [][]byte      `json:"names"`
	Value []byte        `json:"value"`
	Kind  Kind          `json:"kind"`
	TTL   time.Duration `json:"ttl"`
	Rest  time.Duration `json:"rest"`
}

// String returns the text for [ParseHandle].
func (h Handle) String() string {
	object := handleJSON{Value: []byte(h.Value), Kind: h.Kind, TTL: h.TTL, Rest: h.MinHoldLeft}
	for _, name := range h.Names {
		object.Names = append(object.Names, []byte(name))
	}
	text, _ := json.Marshal(object) // bytes and integers cannot fail
	return handlePrefix + base64.RawURLEncoding.EncodeToString(text)
}

// ParseHandle reads a handle, and rounds its MinHoldLeft up to whole milliseconds. It does not
// check the names or the times against the limits.
func ParseHandle(text string) (Handle, error) {
	errBad := errors.New("the handle is not one that Detach returned, or is cut short")
	encoded, ours := strings.CutPrefix(strings.TrimSpace(text), handlePrefix)
	decoded, err := base64.RawURLEncoding.DecodeString(encoded)
	var object handleJSON
	if !ours || err != nil || json.Unmarshal(decoded, &object) != nil {
		return Handle{}, errBad
	}
	h := Handle{Value: string(object.Value), Kind: object.Kind, TTL: object.TTL}
	value, ours := ParseValue(h.Value)
	if !ours || value.Shared != (h.Kind == Shared) || (value.Slot >= 0) != h.Kind.IsPermit() || value.Slot >= max(int(h.Kind), 0) {
		return Handle{}, errBad
	}
	if object.Rest > 0 {
		h.MinHoldLeft = object.Rest.Truncate(time.Millisecond) + time.Millisecond
	}
	for _, name := range object.Names {
		h.Names = append(h.Names, string(name))
	}
	return h, nil
}
