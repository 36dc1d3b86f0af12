package engine

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"strings"
	"time"
)

const handlePrefix = FormatPrefix + "."

// handle is a detached lease. Its text is bytes, as JSON would mangle a string
// that is not UTF-8.
type handle struct {
	Names [][]byte      `json:"names"`
	Value []byte        `json:"value"`
	Kind  Kind          `json:"kind"`
	TTL   time.Duration `json:"ttl"`
	Rest  time.Duration `json:"rest"`
}

// Detach ends the lease but leaves its keys, and returns a string for ParseHandle.
func (l *Lease) Detach() (string, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := l.engine.Now()
	if cause := l.check(now); cause != nil {
		return "", l.NotHeld(cause)
	}
	h := handle{Value: []byte(l.value), Kind: l.terms.Kind, TTL: l.terms.TTL, Rest: l.restLeft(now)}
	for _, name := range l.terms.Names {
		h.Names = append(h.Names, []byte(name))
	}
	text, err := json.Marshal(h)
	if err != nil {
		return "", err
	}
	l.end(ErrDetached)
	l.released = true // so that a deferred Unlock frees nothing
	l.engine.unregister(l)
	return handlePrefix + base64.RawURLEncoding.EncodeToString(text), nil
}

// ParseHandle reads what Detach returned: the terms that carry over, unchecked,
// and the value to resume.
func ParseHandle(text string) (Terms, string, error) {
	errBad := errors.New("the handle is not one that Detach returned, or is cut short")
	encoded, ours := strings.CutPrefix(strings.TrimSpace(text), handlePrefix)
	decoded, err := base64.RawURLEncoding.DecodeString(encoded)
	var h handle
	if !ours || err != nil || json.Unmarshal(decoded, &h) != nil {
		return Terms{}, "", errBad
	}
	value, ours := ParseValue(string(h.Value))
	if !ours || value.Shared != (h.Kind == Shared) || (value.Slot >= 0) != (h.Kind > 0) || value.Slot >= max(int(h.Kind), 0) {
		return Terms{}, "", errBad
	}
	terms := Terms{Kind: h.Kind, TTL: h.TTL}
	if h.Rest > 0 {
		terms.MinHold = h.Rest.Truncate(time.Millisecond) + time.Millisecond
	}
	for _, name := range h.Names {
		terms.Names = append(terms.Names, string(name))
	}
	return terms, string(h.Value), nil
}
