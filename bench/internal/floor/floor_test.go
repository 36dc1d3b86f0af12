package floor

import (
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/goredlock/go-redlock/internal/redisproc"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestRefusalsAreErrors(t *testing.T) {
	server, err := redisproc.Start()
	require.NoError(t, err)
	defer server.Close()
	sockets, err := Dial([]string{server.Addr()}, nil)
	require.NoError(t, err)
	defer sockets.Close()

	require.NoError(t, sockets.Lock([]string{"a", "b"}))
	require.ErrorContains(t, sockets.Lock([]string{"c", "b"}), "did not answer", "b is taken")
	require.NoError(t, sockets.Unlock([]string{"a", "b"}))
	require.ErrorContains(t, sockets.Unlock([]string{"c", "b"}), "did not answer", "b is gone")
}
