package main

import (
	"log"
	"strconv"
	"strings"
	"time"

	"github.com/goredlock/go-redlock/redlock"
)

// options reads words such as "shared" and "ttl=2s".
func options(words []string) []redlock.LockOption {
	opts := make([]redlock.LockOption, len(words))
	for i, word := range words {
		switch name, value, _ := strings.Cut(word, "="); name {
		case "shared":
			opts[i] = redlock.WithShared()
		case "permits":
			opts[i] = redlock.WithPermits(must(strconv.Atoi(value)))
		case "ttl":
			opts[i] = redlock.WithTTL(must(time.ParseDuration(value)))
		case "norenewal":
			opts[i] = redlock.WithoutRenewal()
		case "wait":
			opts[i] = redlock.WithMaxWait(must(time.ParseDuration(value)))
		case "waiters":
			opts[i] = redlock.WithMaxWaiters(must(strconv.Atoi(value)))
		case "minhold":
			opts[i] = redlock.WithMinHold(must(time.ParseDuration(value)))
		case "label":
			opts[i] = redlock.WithLabel(value)
		default:
			log.Fatalf("unknown option %q", word)
		}
	}
	return opts
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
