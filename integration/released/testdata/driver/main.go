// Command driver is a lock client that a test steers. It is built against each version,
// so a file that uses what only some of them have needs a build tag.
//
//	driver [-horizon DURATION] [-prefix PREFIX] HOST:PORT...
//
// With -horizon, it has the settings that its version needs during an upgrade.
//
// It reads lines of "ID VERB ARG...", runs each at once, and answers "ID ok RESULT" or
// "ID ERRORS MESSAGE". A lock is known by the ID of the line that took it.
package main

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"github.com/redis/go-redis/v9/logging"

	"github.com/goredlock/go-redlock/redlock"
)

func main() {
	logging.Disable() // the tests take anything on stderr for a failure
	horizon := flag.Duration("horizon", 0, "the horizon of today's clients")
	prefix := flag.String("prefix", "", "the prefix of the keys")
	flag.Parse()
	opts := []redlock.Option{
		redlock.WithKeyPrefix(*prefix),
		redlock.WithDefaults(redlock.WithTTL(time.Minute)), // outlasts a test, so a key that goes was removed
		redlock.WithNodeTimeout(5 * time.Second),           // a busy machine is no outage
	}
	if *horizon != 0 {
		opts = append(opts, upgradeSettings(*horizon)...)
		opts = append(opts, redlock.WithDefaults(redlock.WithTTL(*horizon))) // an earlier version may have none longer
	}
	client, err := redlock.Open(flag.Args(), opts...)
	if err != nil {
		log.Fatal(err)
	}
	d := &driver{client: client}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		words := strings.Fields(lines.Text())
		go func() {
			result, err := d.run(words[0], words[1], words[2:])
			if err != nil {
				fmt.Printf("%s %s %q\n", words[0], classify(err), err)
				return
			}
			fmt.Println(words[0], "ok", result)
		}()
	}
}

// classify names the errors that err matches, with commas between them.
func classify(err error) string {
	names := "error"
	for name, target := range map[string]error{
		"taken":  redlock.ErrTaken,
		"lost":   redlock.ErrLost,
		"forced": redlock.ErrForced,
		"full":   redlock.ErrTooManyWaiters,
	} {
		if errors.Is(err, target) {
			names += "," + name
		}
	}
	return names
}
