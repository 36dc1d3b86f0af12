package redlockprom

import (
	"strings"
	"sync"
)

const (
	maxGroups     = 50
	maxNodes      = 50
	maxLabelBytes = 256
	overflow      = "other"
)

// labelValues bounds the values of one label. A value keeps its place for good: to drop a
// series would reset its counters, and strand the gauges of locks that are still held.
type labelValues struct {
	limit int
	start func(value string) // called once for each value, before admit returns it

	mu    sync.RWMutex
	known map[string]string // each value maps to its own copy
}

func newLabelValues(limit int, start func(value string)) *labelValues {
	return &labelValues{limit: limit, start: start, known: make(map[string]string)}
}

// admit returns the value under which to count s.
func (l *labelValues) admit(s string) string {
	s = labelText(s)
	l.mu.RLock()
	value, found := l.find(s)
	l.mu.RUnlock()
	if found {
		return value
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	if value, found = l.find(s); !found {
		value = strings.Clone(value) // it may be a slice of a long name
		l.start(value)
		l.known[value] = value
	}
	return value
}

// find returns the value for s, and whether that is in use already.
func (l *labelValues) find(s string) (string, bool) {
	if value, found := l.known[s]; found {
		return value, true
	}
	if len(l.known) < l.limit {
		return s, false
	}
	_, found := l.known[overflow]
	return overflow, found
}

// labelText makes s fit for a label. A name can be any bytes, but client_golang panics at
// a value that is not UTF-8.
func labelText(s string) string {
	s = strings.ToValidUTF8(s, "\uFFFD")
	if len(s) > maxLabelBytes {
		return strings.ToValidUTF8(s[:maxLabelBytes], "") // the cut may split a character
	}
	return s
}
