package campaign

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestOnlyTwoLiveContextsOnOneNameMakeASecondHolder(t *testing.T) {
	var book ledger
	holder := func(name int) (context.Context, context.CancelFunc) {
		ctx, lose := context.WithCancel(t.Context())
		book.enter(name, ctx)
		return ctx, lose
	}
	_, lose := holder(0)
	lose()
	successor, _ := holder(0)
	book.leave(0, successor)
	holder(0)
	holder(1)
	assert.Zero(t, book.totals().seconds)

	holder(0)

	assert.Equal(t, 1, book.totals().seconds)
}

func TestPauseIsTheTimeThatANameHasNoHolder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var book ledger
		book.enter(0, t.Context())
		time.Sleep(time.Hour)
		book.leave(0, t.Context())
		time.Sleep(time.Second)
		book.enter(0, t.Context())

		assert.Equal(t, time.Second, book.takeLongestPause())
		assert.Zero(t, book.takeLongestPause())
	})
}
