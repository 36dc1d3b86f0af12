// This file replaces main.go in the release's copy of tools/api, which can only compare
// packages with the listings of their own tree.
//
//	api RELEASE CHECKOUT MEANT
//
// It fails unless the incompatible changes are exactly the lines of the file MEANT.
package main

import (
	"errors"
	"log"
	"os"
	"slices"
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
	meant, err := os.ReadFile(os.Args[3])
	if err != nil {
		log.Fatal(err)
	}
	slices.Sort(breaks)
	if found := strings.Join(breaks, "\n"); found != strings.TrimSpace(string(meant)) {
		log.Fatalf("the changes that are incompatible with the release are:\n%s\n\nbut these were meant:\n%s", found, meant)
	}
}
