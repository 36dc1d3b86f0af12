package reign_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/internal/reign"
)

// Otherwise clients that only pass a vouch on would keep an old primary's fresh for ever.
func TestAStoredVouchKeepsItsAge(t *testing.T) {
	s := oldServer("a")
	s.Replicated = true
	said := s.report(start.Add(time.Second))
	asker := rules.Next(new(reign.Reign), said, reign.Vouch{Asked: start, Answered: said.Seen}, false)
	var news bool
	s.Sighting, news = asker.ToStore(said)
	require.True(t, news)

	reader := rules.Next(new(reign.Reign), s.report(start.Add(2*time.Second)), reign.Vouch{}, false)
	assert.Equal(t, start, reader.Vouched)
}
