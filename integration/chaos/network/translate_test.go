package network

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestASentinelNamesTheLinksHoweverItsReplyIsSplit(t *testing.T) {
	const (
		reply = "*2\r\n$8\r\n10.0.0.2\r\n$4\r\n7000\r\n$-1\r\n$4\r\n7000\r\n$29\r\ng 10.0.0.2 7000 10.0.0.3 7000\r\n"
		want  = "*2\r\n$9\r\n127.0.0.1\r\n$2\r\n12\r\n$-1\r\n$4\r\n7000\r\n$27\r\ng 127.0.0.1 12 127.0.0.1 13\r\n"
	)
	for size := 1; size <= len(reply); size++ {
		tr := translator{links: map[string]string{"10.0.0.2:7000": "127.0.0.1:12", "10.0.0.3:7000": "127.0.0.1:13"}}
		var got []byte
		for chunk := range slices.Chunk([]byte(reply), size) {
			got = append(got, tr.translate(chunk)...)
		}
		require.Equal(t, want, string(got), "in chunks of %d", size)
	}
}
