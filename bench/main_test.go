package bench

import (
	"flag"
	"log"
	"os"
	"testing"

	"github.com/redis/go-redis/v9/logging"
	"go.uber.org/goleak"
)

var rounds = flag.Int("rounds", 1, "run everything this many times over; unlike -count, it interleaves the contenders")

// lastRound lets a long benchmark run once, however many rounds there are.
var lastRound bool

func TestMain(m *testing.M) {
	flag.Parse()
	if *rounds < 1 {
		log.Fatalf("-rounds must be at least 1, not %d", *rounds)
	}
	logging.Disable() // go-redis's lines would land in the middle of result lines

	code := 0
	for round := 1; round <= *rounds && code == 0; round++ {
		lastRound = round == *rounds
		code = m.Run()
	}
	shared.close()
	replicated.close()
	for _, c := range clusters {
		c.close()
	}
	if code != 0 {
		os.Exit(code)
	}
	if err := goleak.Find(); err != nil {
		log.Fatal(err)
	}
}
