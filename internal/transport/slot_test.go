package transport

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/scripts"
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
	return remainder % slots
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

func TestOnlyAStrayBraceSplitsALocksKeys(t *testing.T) {
	for key, splits := range map[string]bool{"a": false, "a{b}": false, "a{b}}": false, "a}b": true, "a{b": true, "a{}b": true} {
		assert.Equal(t, splits, splitsSlots(key), key)
	}
}

func TestEveryNameThatSplitsItsKeysIsKnownTo(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		raw := make([]byte, 1+r.IntN(6))
		for i := range raw {
			raw[i] = "ab{}"[r.IntN(4)]
		}
		key := string(raw)
		require.Equal(t, Slot(key) != Slot(scripts.Channel(key, "client")), splitsSlots(key), key)
	}
}
