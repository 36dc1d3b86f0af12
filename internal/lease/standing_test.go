package lease

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestStandings(t *testing.T) {
	for from, to := range map[standing][7]standing{
		//         counted refused  ranOut    healSent  recallSent recallFailed recallKept
		outsider: {backer, lacking, outsider, outsider, outsider, outsider, outsider},
		lacking:  {backer, lacking, lacking, outsider, lacking, lacking, lacking},
		backer:   {backer, lacking, outsider, backer, leaving, backer, backer},
		leaving:  {backer, lacking, outsider, leaving, leaving, backer, cleared},
		cleared:  {backer, lacking, outsider, cleared, cleared, cleared, cleared},
	} {
		for e, want := range to {
			assert.Equal(t, want, from.after(event(e)), "standing %d, event %d", from, e)
		}
	}
}
