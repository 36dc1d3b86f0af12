package chaos_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/chaos"
)

// settings are those of docs/chaos.md.
type settings struct {
	seeds   []uint64
	length  chaos.Length
	backend string
	dir     string
}

func readSettings(getenv func(string) string) (s settings, err error) {
	get := func(name string) string { return strings.TrimSpace(getenv(name)) }
	s.backend, s.dir = get("CHAOS_BACKEND"), get("CHAOS_DIR")
	if s.backend != "" && s.backend != "containers" && s.backend != "processes" {
		return s, fmt.Errorf("CHAOS_BACKEND is %q: want containers or processes", s.backend)
	}
	s.length.Time = 20 * time.Second
	if text := get("CHAOS_TIME"); text != "" {
		s.length.EveryKind = true
		if s.length.Time, err = time.ParseDuration(text); err != nil || s.length.Time < 0 {
			return s, fmt.Errorf("CHAOS_TIME is %q: want a duration such as 20s or 5m", text)
		}
	}
	for text := range strings.FieldsSeq(strings.ReplaceAll(get("CHAOS_SEED"), ",", " ")) {
		seed, err := strconv.ParseUint(text, 10, 64)
		if err != nil {
			return s, fmt.Errorf("CHAOS_SEED has %q: want whole numbers such as 7 or 1,2,3", text)
		}
		s.seeds = append(s.seeds, seed)
	}
	if len(s.seeds) == 0 {
		s.seeds = []uint64{rand.Uint64N(1e6)}
	}
	return s, nil
}

func TestSettings(t *testing.T) {
	read := func(env map[string]string) (settings, error) {
		return readSettings(func(name string) string { return env[name] })
	}
	s, err := read(map[string]string{"CHAOS_SEED": " 1, 2 3,", "CHAOS_TIME": "5m "})
	require.NoError(t, err)
	require.Equal(t, settings{seeds: []uint64{1, 2, 3}, length: chaos.Length{Time: 5 * time.Minute, EveryKind: true}}, s)

	for name, bad := range map[string]string{"CHAOS_SEED": "-1", "CHAOS_TIME": "20", "CHAOS_BACKEND": "docker"} {
		_, err := read(map[string]string{name: bad})
		require.ErrorContains(t, err, name)
	}
}
