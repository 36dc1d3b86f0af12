package transport

import (
	"bufio"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestABareSubscriptionReadsOneReplyAtATime(t *testing.T) {
	long := strings.Repeat("x", 2*bareBuffer)
	r := bufio.NewReaderSize(iotest.OneByteReader(strings.NewReader(
		"*3\r\n$7\r\nmessage\r\n$4\r\na\r\nb\r\n$2048\r\n"+long+"\r\n"+
			"*4\r\n*0\r\n*2\r\n:1\r\n$0\r\n\r\n$-1\r\n+OK\r\n"+
			"-NOPERM no\r\n")), bareBuffer)

	for _, want := range [][]string{{"message", "a\r\nb", long}, {"1", "", "OK"}} {
		words, err := readWords(r)
		require.NoError(t, err)
		assert.Equal(t, want, words)
	}
	_, err := readWords(r)
	assert.EqualError(t, err, "NOPERM no")
}

func TestABareSubscriptionRefusesWhatItCannotRead(t *testing.T) {
	for reply, want := range map[string]error{
		"\n": errNotRESP, "%1\r\n": errNotRESP, "$x\r\n": errNotRESP, "$9999999999\r\n": errNotRESP,
		"*2\r\n:1\r\n": io.EOF, "$5\r\nab": io.ErrUnexpectedEOF,
	} {
		_, err := readWords(bufio.NewReader(strings.NewReader(reply)))
		assert.ErrorIs(t, err, want, "%q", reply)
	}
}
