// Package timeline draws a history as one HTML page that needs nothing else.
package timeline

import (
	"cmp"
	_ "embed" // for the page
	"fmt"
	"html/template"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/goredlock/go-redlock/integration/chaos/check"
	"github.com/goredlock/go-redlock/integration/chaos/history"
)

const (
	pixelsPerSecond = 200
	// mostHolds is about what a browser can draw. Of a longer run, only the names in violations are shown.
	mostHolds = 30_000
)

//go:embed timeline.html
var source string

var page = template.Must(template.New("").Funcs(template.FuncMap{
	"x": func(t history.Time) string { return fmt.Sprintf("%.1f", t.Seconds()*pixelsPerSecond) },
}).Parse(source))

type bar struct {
	At, Length         history.Time
	Class, Label, Hint string
}

type lane struct {
	Name  string
	First bool // of its group
	Bars  []bar
}

type view struct {
	*history.History
	check.Verdict
	Summary string
	Seconds []history.Time
	Lanes   []lane
}

// Write draws a run: a lane for each kind of fault, and one for each name and worker.
func Write(w io.Writer, h *history.History, verdict check.Verdict, summary string) error {
	v := view{History: h, Verdict: verdict, Summary: summary, Lanes: slices.Concat(faultLanes(h), holdLanes(h, verdict))}
	for t := history.Time(0); t <= h.Length; t += time.Second {
		v.Seconds = append(v.Seconds, t)
	}
	return page.Execute(w, v)
}

func faultLanes(h *history.History) (lanes []lane) {
	bars := map[string][]bar{}
	for _, f := range h.Faults {
		hint := fmt.Sprintf("%s: %s\n%v to %v", f.Kind, f.Target, f.From, f.To)
		bars[f.Kind] = append(bars[f.Kind], bar{f.From, f.To - f.From, "fault", f.Target, hint})
	}
	for _, kind := range slices.Sorted(maps.Keys(bars)) {
		lanes = append(lanes, lane{Name: kind, Bars: bars[kind]})
	}
	return lanes
}

func holdLanes(h *history.History, verdict check.Verdict) (lanes []lane) {
	type place struct {
		name   string
		worker int
	}
	guilty, suspect, workers, bars := map[string]bool{}, map[string]bool{}, map[string]int{}, map[place][]bar{}
	for _, v := range verdict.Violations {
		for _, hold := range v.Holds {
			guilty[hold.ID], suspect[hold.Names[0]] = true, true
		}
	}
	for _, hold := range h.Holds {
		workers[hold.ID] = hold.Client.Worker
		for _, name := range hold.Names {
			if p := (place{name, hold.Client.Worker}); len(h.Holds) <= mostHolds || suspect[name] {
				bars[p] = append(bars[p], holdBar(hold, guilty[hold.ID]))
			}
		}
	}
	for _, w := range h.Writes {
		if p := (place{w.Name, workers[w.Hold]}); w.RefusedFor != "" && bars[p] != nil {
			bars[p] = append(bars[p], bar{At: w.At, Class: "refused", Hint: fmt.Sprintf("write of %s refused at %v", w.Hold, w.At)})
		}
	}
	places := slices.SortedFunc(maps.Keys(bars), func(a, b place) int {
		return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.worker, b.worker))
	})
	for i, p := range places {
		lanes = append(lanes, lane{fmt.Sprintf("%s w%d", p.name, p.worker), i == 0 || places[i-1].name != p.name, bars[p]})
	}
	return lanes
}

func holdBar(h history.Hold, guilty bool) bar {
	class := "held"
	switch {
	case guilty:
		class = "guilty"
	case h.Lost != "" || h.Ended == 0:
		class = "lost"
	case h.Shared:
		class = "shared"
	}
	hint := fmt.Sprintf("%s, token %d\ncalled %v\ngranted %v\npromised until %v\nlive at %v\nended %v\n%s",
		h.ID, h.Token, h.Called, h.Granted, h.Until, h.Live, h.Ended, h.Lost)
	return bar{At: h.Granted, Length: max(0, h.ValidTo()-h.Granted), Class: class, Hint: hint}
}
