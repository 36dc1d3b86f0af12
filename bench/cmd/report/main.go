// Report reads the output of go test -bench on standard input and prints Markdown tables of
// medians, each beside its target. A missed target shows in the table, not in the exit status.
package main

import (
	"fmt"
	"log"
	"os"
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("report: ")
	if len(os.Args) > 1 {
		log.Fatal("takes no arguments; use: report < results.txt")
	}
	res, err := read(os.Stdin)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(tables(res))
}
