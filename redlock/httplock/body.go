package httplock

import (
	"bytes"
	"io"
	"net/http"
)

// maxReadAhead bounds the memory that a waiting request's body takes.
const maxReadAhead = 64 << 10

// readAhead returns r with a small body read into memory. Over HTTP/1, net/http
// notices that a client has hung up only once the body has been read to its end.
func readAhead(r *http.Request) *http.Request {
	if r.ProtoMajor != 1 || r.ContentLength <= 0 || r.ContentLength > maxReadAhead {
		return r
	}
	// The limit is for a body that other middleware has unpacked.
	head, err := io.ReadAll(io.LimitReader(r.Body, maxReadAhead+1))
	rest := io.Reader(r.Body)
	if err != nil {
		rest = failing{err}
	}
	copied := *r
	copied.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(head), rest), r.Body}
	return &copied
}

// failing gives the handler the error that reading ahead met.
type failing struct{ err error }

func (f failing) Read([]byte) (int, error) { return 0, f.err }

// removeUploads removes the temporary files of a form that was parsed on a copy of a request.
// net/http does that only for the original.
func removeUploads(copied, original *http.Request) {
	if form := copied.MultipartForm; form != nil && form != original.MultipartForm {
		_ = form.RemoveAll() // as in net/http: the handler may have moved a file
	}
}
