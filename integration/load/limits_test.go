//go:build load

package load

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock/pace"
)

func TestALimitForEachOf100000UsersLeavesNothing(t *testing.T) {
	const users, callers = 100_000, 250
	nodes := rig.Start(t, 3)
	c, limit := client(t, nodes), pace.Limit{Events: 12, Per: time.Minute}

	together(callers, func(first int) {
		for user := first; user < users; user += callers {
			_, err := pace.Try(t.Context(), c, "user/"+strconv.Itoa(user), limit)
			assert.NoError(t, err)
		}
	})

	for _, n := range nodes {
		keys, rest, _ := strings.Cut(strings.TrimPrefix(n.Info("db0"), "keys="), ",expires=")
		assert.True(t, strings.HasPrefix(rest, keys+","), "every key expires: %s of %s", rest, keys)
	}
	time.Sleep(5 * time.Second)
	nodes.AwaitEmpty()
}
