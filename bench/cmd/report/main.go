// Report reads the output of go test -bench on standard input and prints Markdown tables of
// medians, each beside its target. A missed target shows in the table, not in the exit status.
// With -svg it draws a chart instead.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("report: ")
	svg := flag.Bool("svg", false, "draw a chart instead of tables")
	if flag.Parse(); flag.NArg() > 0 {
		log.Fatal("takes no arguments; use: report [-svg] < results.txt")
	}
	res, err := read(os.Stdin)
	if err != nil {
		log.Fatal(err)
	}
	out := tables(res)
	if *svg {
		if out, err = chart(res); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Print(out)
}
