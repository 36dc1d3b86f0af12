package cluster

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// slowSlot divides bit by bit, with no table, and knows nothing of hash tags.
func slowSlot(text string) int {
	remainder := 0
	for _, b := range []byte(text + "\x00\x00") {
		for bit := 7; bit >= 0; bit-- {
			remainder = remainder<<1 | int(b>>bit&1)
			if remainder >= 1<<16 {
				remainder ^= 0x11021
			}
		}
	}
	return remainder % Slots
}

func TestASlotIsTheKeysChecksum(t *testing.T) {
	assert.Equal(t, 0x31C3, Slot("123456789"), "the check value of CRC-16/XMODEM")
	r := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		raw := make([]byte, r.IntN(20))
		for i := range raw {
			raw[i] = byte(r.Uint32())
		}
		key := strings.ReplaceAll(string(raw), "{", "")
		require.Equal(t, slowSlot(key), Slot(key), "%q", key)
	}
}

func TestOnlyTheFirstHashTagIsHashed(t *testing.T) {
	for key, hashed := range map[string]string{
		"a{b}c":   "b",
		"a{b}{c}": "b",
		"a{{b}}":  "{b",
		"a}{b}":   "b",
		"a{}{b}":  "a{}{b}",
		"a{b":     "a{b",
		"a}b{":    "a}b{",
	} {
		assert.Equal(t, slowSlot(hashed), Slot(key), key)
	}
}
