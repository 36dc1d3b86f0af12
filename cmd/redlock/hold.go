package main

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"time"

	"github.com/goredlock/go-redlock/redlock"
)

// holdReport is one hold, as status, list and release print it.
type holdReport struct {
	ID          string `json:"id"` // empty if it cannot be released
	Kind        string `json:"kind"`
	Label       string `json:"label"`
	RemainingMS *int64 `json:"remaining_ms"` // null if it never expires
}

// holdID is a digest, as the library's ID is the key's value: long, hard to type,
// and for a foreign key perhaps a secret.
func holdID(h redlock.Hold) string {
	if h.ID == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(h.ID))
	return hex.EncodeToString(sum[:6])
}

func reportHolds(holds []redlock.Hold) []holdReport {
	reports := make([]holdReport, len(holds))
	for i, h := range holds {
		reports[i] = holdReport{ID: holdID(h), Kind: string(h.Kind), Label: h.Label}
		if h.Remaining >= 0 {
			reports[i].RemainingMS = new(h.Remaining.Milliseconds())
		}
	}
	return reports
}

var holdColumns = []string{"ID", "KIND", "REMAINING", "LABEL"}

// holdRows gives a row for each hold, after the cells of lead; without any, one row.
func holdRows(holds []holdReport, lead ...string) (rows [][]string) {
	for _, h := range holds {
		remaining := "forever"
		if h.RemainingMS != nil {
			remaining = roughly(time.Duration(*h.RemainingMS) * time.Millisecond)
		}
		rows = append(rows, append(lead[:len(lead):len(lead)], h.ID, h.Kind, remaining, h.Label))
	}
	if len(rows) == 0 {
		return [][]string{append(lead, make([]string, len(holdColumns))...)}
	}
	return rows
}

// holders names, in a few words, who has the holds.
func holders(holds []redlock.Hold) string {
	const most = 3
	var names []string
	for _, h := range holds[:min(len(holds), most)] {
		switch {
		case h.Kind == redlock.KindReserved && h.Label != "":
			names = append(names, printable(h.Label)+", which was forced out and has yet to let go")
		case h.Kind == redlock.KindReserved:
			names = append(names, "a minimum hold or the next in line")
		case h.Kind == redlock.KindForeign:
			names = append(names, "another program's key")
		case h.Label == "":
			names = append(names, "a holder without a label")
		default:
			names = append(names, printable(h.Label))
		}
	}
	if len(holds) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(holds)-most)
	}
	return strings.Join(names, ", ")
}
