package httplock

import (
	"bufio"
	"net"
	"net/http"
)

// Hooks write the answers that the middleware would otherwise write. A nil hook keeps the
// answer that [New] describes. Neither runs under the lock.
//
// Their errors have the key and the nodes' addresses in them, so log those, and do not
// send them.
type Hooks struct {
	// Refused answers a request whose handler did not run. status is the one that New would
	// send, and err is that of [redlock.Client.Do]. Where New would send Retry-After, that
	// header is set already. A client that hangs up while it waits is refused too.
	Refused func(w http.ResponseWriter, r *http.Request, status int, err error)

	// Lost answers a request whose lock was lost while its handler ran, if the handler sent
	// nothing. Headers that the handler set are still in w, and if Lost sends no status, that
	// is 200. err matches [redlock.ErrLost].
	//
	// With this hook the handler's ResponseWriter is a wrapper. It is an [http.Flusher] and an
	// [http.Hijacker], and works with [http.ResponseController].
	Lost func(w http.ResponseWriter, r *http.Request, err error)
}

// watchedWriter notes whether a handler has begun its answer.
type watchedWriter struct {
	http.ResponseWriter
	answered bool
}

func (w *watchedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *watchedWriter) WriteHeader(status int) {
	if status >= http.StatusOK || status == http.StatusSwitchingProtocols { // others precede the answer
		w.answered = true
	}
	w.ResponseWriter.WriteHeader(status)
}

func (w *watchedWriter) Write(p []byte) (int, error) {
	w.answered = true
	return w.ResponseWriter.Write(p)
}

func (w *watchedWriter) Flush() { _ = w.FlushError() } // http.Flusher has no way to report it

func (w *watchedWriter) FlushError() error {
	w.answered = true
	return http.NewResponseController(w.ResponseWriter).Flush()
}

func (w *watchedWriter) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffered, err := http.NewResponseController(w.ResponseWriter).Hijack()
	w.answered = w.answered || err == nil
	return conn, buffered, err
}
