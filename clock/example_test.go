package clock_test

import (
	"fmt"
	"time"

	"github.com/goredlock/go-redlock/clock"
)

func ExampleDrift_ValidUntil() {
	drift := clock.Drift{Factor: 0.01, Fixed: 2 * time.Millisecond}
	sent := time.Now()
	until := drift.ValidUntil(sent, 10*time.Second)

	answered := sent.Add(50 * time.Millisecond)
	fmt.Println(clock.Left(answered, until))
	// Output: 9.848s
}
