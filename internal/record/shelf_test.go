package record

import (
	"container/list"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAShelfIsBoundedAndKeepsTheLatest(t *testing.T) {
	s, now := &shelf{keys: make(map[string]*list.Element)}, time.Now()
	put := func(key string, item, version int64, life time.Duration) {
		s.put(Record{Key: key, Item: item, End: item, Version: version, Expires: now.Add(life)})
	}
	put("rare", 0, 3, time.Hour)
	put("rare", 0, 1, time.Minute)
	for item := range int64(3 * maxOfAKey) {
		put("frequent", item, 1, time.Minute)
	}
	require.Equal(t, 1+maxOfAKey, s.count)
	assert.EqualValues(t, 3, (*recordsIn(s.keys["rare"]))[0].Version)
	assert.EqualValues(t, 2*maxOfAKey, (*recordsIn(s.keys["frequent"]))[0].Item)

	s.put(Record{Key: "frequent", Item: -1, End: 5 * maxOfAKey, Covers: 3*maxOfAKey - 2})
	require.Equal(t, 3, s.count)
	s.dropExpired(now.Add(time.Minute))
	require.Equal(t, 1, s.count)
	for i := range maxOfAKind {
		put(strconv.Itoa(i), 0, 1, time.Hour)
	}
	assert.Equal(t, maxOfAKind, s.count)
	assert.NotContains(t, s.keys, "rare")
}
