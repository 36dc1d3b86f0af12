// Command payment charges a card once, although the caller hangs up in the middle and tries again.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"time"

	"github.com/goredlock/go-redlock/examples/internal/example"
	"github.com/goredlock/go-redlock/examples/internal/locks"
	"github.com/goredlock/go-redlock/redlock"
)

func main() { example.Main(run) }

// shop stands for a service, its database and its payment provider.
type shop struct {
	client   *redlock.Client
	receipts sync.Map // by idempotency key
	charges  atomic.Int32
	charging chan struct{}
}

// charge is the provider's call. The money moves even if nobody waits for the answer.
func (s *shop) charge(ctx context.Context) (receipt string, _ error) {
	receipt = fmt.Sprint("receipt ", s.charges.Add(1))
	s.charging <- struct{}{}
	select {
	case <-time.After(200 * time.Millisecond):
		return receipt, nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func (s *shop) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	key := r.Header.Get("Idempotency-Key")
	if key == "" {
		http.Error(w, "the Idempotency-Key is missing", http.StatusBadRequest)
		return
	}
	// The request's context ends when the caller hangs up. That must not cut the work short between
	// the charge and its record. Nor must a long wait for the lock, so each has a time limit of its own.
	err := s.client.Do(context.WithoutCancel(r.Context()), string(locks.Payment(key)), func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
		defer cancel()
		// The lock only keeps two tries apart. The record tells the second that the first has charged.
		if _, charged := s.receipts.Load(key); charged {
			return nil
		}
		receipt, err := s.charge(ctx)
		if err == nil {
			s.receipts.Store(key, receipt)
		}
		return err
	}, redlock.WithMaxWait(30*time.Second))
	if receipt, charged := s.receipts.Load(key); charged { // even if the lock was lost at the end
		_, _ = fmt.Fprint(w, receipt) // the caller may have gone
	} else {
		log.Print(err)
		http.Error(w, "try again", http.StatusServiceUnavailable)
	}
}

func run(ctx context.Context, client *redlock.Client, out io.Writer) error {
	s := &shop{client: client, charging: make(chan struct{}, 2)}
	server := httptest.NewServer(s)
	defer server.Close()
	pay := func(ctx context.Context) ([]byte, error) {
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, server.URL, nil)
		if err != nil {
			return nil, err
		}
		request.Header.Set("Idempotency-Key", "order-42")
		response, err := server.Client().Do(request)
		if err != nil {
			return nil, err
		}
		defer func() { _ = response.Body.Close() }()
		return io.ReadAll(response.Body)
	}

	impatient, hangUp := context.WithCancel(ctx)
	defer hangUp()
	go func() {
		select {
		case <-s.charging:
			hangUp()
		case <-impatient.Done():
		}
	}()
	_, first := pay(impatient)
	second, err := pay(ctx)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "the first try hung up: %t\nthe second got: %s\ncharges: %d\n", errors.Is(first, context.Canceled), second, s.charges.Load())
	return err
}
