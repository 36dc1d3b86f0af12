// Command guarded makes deposits through a decorated function and an HTTP handler at
// once. Both take the account's lock, so no deposit is lost.
package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/goredlock/go-redlock/examples/internal/example"
	"github.com/goredlock/go-redlock/examples/internal/locks"
	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/httplock"
	"github.com/goredlock/go-redlock/redlock/job"
)

func main() { example.Main(run) }

func run(ctx context.Context, client *redlock.Client, out io.Writer) error {
	var balance atomic.Int64
	add := func() int64 { // reads and then writes, as with a remote store
		sum := balance.Load() + 10
		time.Sleep(5 * time.Millisecond)
		balance.Store(sum)
		return sum
	}

	deposit := job.Guard(client, locks.Account, func(context.Context, string) (int64, error) { return add(), nil })

	key := func(r *http.Request) string { return string(locks.Account(r.PathValue("id"))) }
	perAccount, err := httplock.NewWithHooks(client, key, httplock.Hooks{
		Refused: func(w http.ResponseWriter, _ *http.Request, status int, _ error) {
			http.Error(w, "nothing was deposited", status)
		},
		Lost: func(w http.ResponseWriter, _ *http.Request, _ error) {
			http.Error(w, "check the balance before you try again", http.StatusConflict)
		},
	})
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.Handle("POST /accounts/{id}", perAccount(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { add() })))

	var callers errgroup.Group
	for range 5 {
		callers.Go(func() error {
			_, err := deposit(ctx, "7")
			if !redlock.Started(err) { // nothing was deposited, so a second try is safe
				_, err = deposit(ctx, "7")
			}
			return err
		})
		callers.Go(func() error {
			w := httptest.NewRecorder()
			mux.ServeHTTP(w, httptest.NewRequestWithContext(ctx, http.MethodPost, "/accounts/7", nil))
			if w.Code != http.StatusOK {
				return fmt.Errorf("the handler answered %d", w.Code)
			}
			return nil
		})
	}
	if err := callers.Wait(); err != nil {
		return err
	}
	_, err = fmt.Fprintln(out, "balance after 10 deposits of 10:", balance.Load())
	return err
}
