package httplock_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/httplock"
	"github.com/goredlock/go-redlock/redlock/redlocktest"
)

func hooked(t *testing.T, c *redlock.Client, hooks httplock.Hooks, next http.HandlerFunc, opts ...redlock.LockOption) http.Handler {
	t.Helper()
	middleware, err := httplock.NewWithHooks(c, byHeader, hooks, opts...)
	require.NoError(t, err)
	return middleware(next)
}

func TestAHookWritesEachRefusal(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		var reason error
		hooks := httplock.Hooks{Refused: func(w http.ResponseWriter, r *http.Request, status int, err error) {
			reason = err
			w.WriteHeader(http.StatusTeapot)
			_, _ = fmt.Fprintf(w, "%s %d", r.Method, status)
		}}
		expect := func(h http.Handler, key string, status int, retryAfter string, want error) {
			t.Helper()
			w := post(h, key, "")
			assert.Equal(t, http.StatusTeapot, w.Code)
			assert.Equal(t, fmt.Sprint("POST ", status), w.Body.String())
			assert.Equal(t, retryAfter, w.Header().Get("Retry-After"))
			assert.ErrorIs(t, reason, want)
		}
		c := nodes.Client(t)
		h := hooked(t, c, hooks, noContent, redlock.WithMinHold(time.Minute))
		require.Equal(t, http.StatusNoContent, post(h, "a", "").Code)
		require.NoError(t, reason)

		expect(h, "a", http.StatusTooManyRequests, "60", redlock.ErrTaken)
		expect(h, "", http.StatusBadRequest, "", redlock.ErrInvalid)
		expect(locked(t, c, h.ServeHTTP), "b", http.StatusInternalServerError, "", redlock.ErrDeadlock)
		nodes.Stop(0)
		nodes.Stop(1)
		expect(h, "c", http.StatusServiceUnavailable, "1", redlock.ErrNoQuorum)
		require.NoError(t, c.Close())
		expect(h, "c", http.StatusServiceUnavailable, "1", redlock.ErrClosed)
	})
}

var acceptLoss = httplock.Hooks{Lost: func(w http.ResponseWriter, _ *http.Request, err error) {
	w.WriteHeader(http.StatusAccepted)
	_, _ = fmt.Fprint(w, "lost: ", errors.Is(err, redlock.ErrLost))
}}

func TestAHookAnswersAfterALossUnlessTheHandlerHas(t *testing.T) {
	nodes := redlocktest.New(t, 1)
	c := nodes.Client(t, redlock.WithNodeTimeout(time.Minute))
	handlers := map[string]func(http.ResponseWriter){
		"202 lost: true": func(w http.ResponseWriter) { w.WriteHeader(http.StatusEarlyHints) },
		"204 ":           func(w http.ResponseWriter) { w.WriteHeader(http.StatusNoContent) },
		"200 done":       func(w http.ResponseWriter) { _, _ = io.WriteString(w, "done") },
		"200 ":           func(w http.ResponseWriter) { w.(http.Flusher).Flush() },
		"200 raw": func(w http.ResponseWriter) {
			assert.NoError(t, http.NewResponseController(w).SetWriteDeadline(time.Time{}))
			if conn, _, err := w.(http.Hijacker).Hijack(); assert.NoError(t, err) {
				_, err = io.WriteString(conn, "HTTP/1.0 200 OK\r\n\r\nraw")
				assert.NoError(t, errors.Join(err, conn.Close()))
			}
		},
	}
	server := httptest.NewServer(hooked(t, c, acceptLoss, func(w http.ResponseWriter, r *http.Request) {
		assert.NoError(t, redlocktest.Lose(r.Context(), c, byHeader(r)))
		handlers[r.URL.Query().Get("want")](w)
	}))
	defer server.Close()
	for want := range handlers {
		r, err := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL+"?"+url.Values{"want": {want}}.Encode(), nil)
		require.NoError(t, err)
		r.Header.Set("Key", "a")
		response, err := server.Client().Do(r)
		require.NoError(t, err)
		body, err := io.ReadAll(response.Body)
		require.NoError(t, errors.Join(err, response.Body.Close()))
		assert.Equal(t, want, fmt.Sprintf("%d %s", response.StatusCode, body))
	}
}

func TestASilentHandlerIsAnsweredForOnlyAfterALoss(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		h := hooked(t, nodes.Client(t), acceptLoss, func(_ http.ResponseWriter, r *http.Request) {
			if byHeader(r) == "slow" {
				<-r.Context().Done()
			}
		}, redlock.WithMaxHold(time.Second))
		assert.Equal(t, http.StatusOK, post(h, "quick", "").Code)
		assert.Equal(t, http.StatusAccepted, post(h, "slow", "").Code)
		assert.Equal(t, http.StatusBadRequest, post(h, "", "").Code, "the other hook is nil")
	})
}

func TestAnUploadsTemporaryFilesAreRemoved(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	files := func(t *testing.T) int {
		entries, err := os.ReadDir(dir)
		require.NoError(t, err)
		return len(entries)
	}
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		upload := func(key string, size int) *http.Request {
			var body bytes.Buffer
			form := multipart.NewWriter(&body)
			part, err := form.CreateFormFile("file", "a.bin")
			require.NoError(t, err)
			_, err = part.Write(make([]byte, size))
			require.NoError(t, errors.Join(err, form.Close()))
			r := httptest.NewRequest(http.MethodPost, "/", &body)
			r.Header.Set("Content-Type", form.FormDataContentType())
			r.Header.Set("Key", key)
			return r
		}
		parse := func(r *http.Request) {
			require.NoError(t, r.ParseMultipartForm(1))
			require.Equal(t, 1, files(t))
		}
		hooks := httplock.Hooks{Refused: func(_ http.ResponseWriter, r *http.Request, _ int, _ error) { parse(r) }}
		h := hooked(t, nodes.Client(t), hooks, func(_ http.ResponseWriter, r *http.Request) {
			parse(r)
			if byHeader(r) == "panics" {
				panic(http.ErrAbortHandler)
			}
		})
		for _, size := range []int{1 << 10, 1 << 20} { // read ahead, and not
			h.ServeHTTP(httptest.NewRecorder(), upload("a", size))
			require.Zero(t, files(t))
			assert.Panics(t, func() { h.ServeHTTP(httptest.NewRecorder(), upload("panics", size)) })
			require.Zero(t, files(t))
		}
		h.ServeHTTP(httptest.NewRecorder(), upload("", 1<<10))
		require.Zero(t, files(t), "the hook's form")

		r := upload("a", 1<<10)
		parse(r)
		h.ServeHTTP(httptest.NewRecorder(), r)
		assert.Equal(t, 1, files(t), "a form that outer middleware parsed is left to it")
	})
}
