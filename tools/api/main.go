// Command api keeps the listings of the public API, one file for each package, in
// the folder api of the working directory.
//
//	api [-write [-breaking]] PATTERN...
//
// It fails if apidiff finds a package incompatible with its listing or, without
// -write, if a listing is out of date.
package main

import (
	"flag"
	"log"
)

func main() {
	log.SetFlags(0)
	var m mode
	flag.BoolVar(&m.write, "write", false, "bring the listings up to date")
	flag.BoolVar(&m.breaking, "breaking", false, "accept incompatible changes")
	flag.Parse()
	if err := run(".", flag.Args(), m); err != nil {
		log.Fatal(err)
	}
}
