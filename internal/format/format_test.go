package format

import (
	"encoding/base64"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Every release must read what these tests pin, so their literals never change.

func TestFormat1Values(t *testing.T) {
	for kind, want := range map[Kind]struct {
		role, group string
		value       Value
	}{
		Exclusive: {"x", "", Value{Slot: -1, Label: "a:b"}},
		Shared:    {"s", "shared", Value{Shared: true, Slot: -1, Label: "a:b"}},
		3:         {"2", "permits-3", Value{Slot: 2, Label: "a:b"}},
	} {
		text := NewValue(kind, 2, "a:b", 0, time.Now())
		assert.Regexp(t, `^rl1:`+want.role+`:[0-9a-f-]{36}:a:b$`, text)
		assert.Equal(t, want.group, kind.Group())
		value, ours := ParseValue(text)
		assert.True(t, ours)
		want.value.Since = value.Since
		assert.Equal(t, want.value, value)
	}
}

func TestAValueHasARandomUUID(t *testing.T) {
	id := newUUID(0, time.Now())
	assert.Equal(t, uuid.Version(8), id.Version())
	assert.Equal(t, uuid.RFC4122, id.Variant())
	assert.NotEqual(t, id, newUUID(0, time.Now()))
}

func TestAValueNamesItsHoldersHorizonIfThatFits(t *testing.T) {
	for horizon, want := range map[time.Duration]time.Duration{
		0: 0, 1500 * time.Millisecond: 2 * time.Second, 10 * time.Second: 10 * time.Second, 24 * time.Hour: 0,
	} {
		text := NewValue(Exclusive, 0, "me", horizon, time.Now())
		assert.Regexp(t, `^rl1:x:[0-9a-f-]{36}:me$`, text)
		value, _ := ParseValue(StandIn(text))
		assert.Equal(t, Value{Slot: -1, Label: "me", Horizon: want, Since: value.Since, StandIn: true}, value)
	}
}

func TestFormat1Handle(t *testing.T) {
	const object = `{"names":["YQ=="],"value":"cmwxOjI6aWQ6bWU=","kind":3,"ttl":10000000000,"rest":1500000}`
	handle, err := ParseHandle("rl1." + base64.RawURLEncoding.EncodeToString([]byte(object)))
	require.NoError(t, err)
	assert.Equal(t, Handle{Names: []string{"a"}, Value: "rl1:2:id:me", Kind: 3, TTL: 10 * time.Second, MinHoldLeft: 2 * time.Millisecond}, handle)
	handle.MinHoldLeft = 1500 * time.Microsecond
	assert.Equal(t, "rl1."+base64.RawURLEncoding.EncodeToString([]byte(object)), handle.String())
}

func TestAValueAndAPlaceTellWhoAndSinceWhen(t *testing.T) {
	now := time.Date(2300, 1, 2, 3, 4, 5, 670e6, time.UTC)
	value, _ := ParseValue(NewValue(Exclusive, 0, "web:1", time.Minute, now))
	assert.Equal(t, Value{Slot: -1, Label: "web:1", Horizon: time.Minute, Since: now}, value)

	place := NewPlace("client", 7, Shared, "web:1.a", now)
	assert.Regexp(t, `^client:[^:]*:shared$`, place)
	label, since := ParsePlace(place)
	assert.Equal(t, "web:1.a", label)
	assert.Equal(t, now, since)
	_, since = ParsePlace("client:7:")
	assert.Zero(t, since)
}
