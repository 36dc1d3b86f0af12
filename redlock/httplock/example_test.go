package httplock_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/httplock"
	"github.com/goredlock/go-redlock/redlock/redlocktest"
)

// Each account may start one export a minute.
func ExampleNew() {
	nodes, err := redlocktest.Listen(1) // in place of real servers
	if err != nil {
		panic(err)
	}
	defer nodes.Close()
	client, err := redlock.Open(nodes.Addrs(), redlock.WithNodeTimeout(5*time.Second))
	if err != nil {
		panic(err)
	}
	defer func() { _ = client.Close() }()

	perAccount, err := httplock.New(client,
		func(r *http.Request) string { return "export/" + r.PathValue("account") },
		redlock.WithMinHold(time.Minute), redlock.WithMaxWait(0))
	if err != nil {
		panic(err)
	}
	mux := http.NewServeMux()
	mux.Handle("POST /export/{account}", perAccount(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusAccepted)
	})))

	for _, account := range []string{"7", "8", "7"} {
		w := httptest.NewRecorder()
		mux.ServeHTTP(w, httptest.NewRequest(http.MethodPost, "/export/"+account, nil))
		fmt.Println(account, w.Code, w.Header()["Retry-After"])
	}
	// Output:
	// 7 202 []
	// 8 202 []
	// 7 429 [60]
}
