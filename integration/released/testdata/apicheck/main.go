// This file replaces main.go in the release's copy of tools/api, which can only compare
// packages with the listings of their own tree.
//
//	api RELEASE CHECKOUT
package main

import (
	"errors"
	"log"
	"os"
	"strings"
)

func check(release, checkout string) ([]string, error) {
	listings, err := readListings(release)
	if err != nil {
		return nil, err
	}
	if len(listings) == 0 {
		return nil, errors.New("the release has no listings")
	}
	var patterns []string
	for file := range listings {
		patterns = append(patterns, "."+strings.TrimSuffix(strings.TrimPrefix(file, folder), ".txt"))
	}
	packages, imports, err := load(checkout, patterns)
	if err != nil {
		return nil, err
	}
	var breaks []string
	for file, listing := range listings {
		for _, change := range incompatibilities(listing, packages[file], imports) {
			breaks = append(breaks, file+": "+change)
		}
	}
	return breaks, nil
}

func main() {
	log.SetFlags(0)
	breaks, err := check(os.Args[1], os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	if len(breaks) > 0 {
		log.Fatalf("incompatible with the release:\n%s", strings.Join(breaks, "\n"))
	}
}
