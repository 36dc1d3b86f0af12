package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// tables ends with any failed operations.
func tables(res results) string {
	return table(speedContenders, speedRows, res) + table(singleContenders, singleRows, res) +
		table(lineContenders, lineRows, res) + table([]string{ours}, slices.Concat(clusterRows, idleRows), res) +
		table([]string{ours}, kindRows, res) + table([]string{ours}, slices.Concat(togetherRows, groupRows), res) +
		table([]string{ours, rate}, limitRows, res) + failures(res)
}

// table leaves out the rows that nobody ran, and is empty if none is left.
func table(contenders []string, rows []row, res results) string {
	body := ""
	for _, r := range rows {
		if r.runs(contenders, res) > 0 {
			body += line(r.cells(contenders, res))
		}
	}
	if body == "" {
		return ""
	}
	return line(slices.Concat([]string{"Work", "Measure", "Runs"}, contenders, []string{"Ratio", "Target", "Result"})) +
		"|---|---|--:|" + strings.Repeat("--:|", len(contenders)) + "---|---|---|\n" + body + "\n"
}

func line(cells []string) string { return "| " + strings.Join(cells, " | ") + " |\n" }

func (r row) runs(contenders []string, res results) int {
	runs := 0
	for _, c := range contenders {
		runs = max(runs, len(res[series{r.benchmark, c, r.unit}]))
	}
	return runs
}

func (r row) figure(res results, contender string) float64 {
	s := series{r.benchmark, contender, r.unit}
	if r.worst {
		return res.worst(s)
	}
	return res.median(s)
}

func (r row) cells(contenders []string, res results) []string {
	cells := []string{r.work, r.unit, fmt.Sprint(r.runs(contenders, res))}
	for _, c := range contenders {
		cells = append(cells, number(r.figure(res, c)))
	}

	judged, ratio, times := r.figure(res, ours), "", ""
	if r.against.value != nil {
		judged, times = judged/r.against.value(res, r), "x"
		if !math.IsNaN(judged) {
			ratio = fmt.Sprintf("%.2fx %s", judged, r.against.name)
		}
	}
	if r.target.met == nil {
		return append(cells, ratio, "", "")
	}
	return append(cells, ratio, fmt.Sprintf("%s %g%s", r.target.relation, r.target.limit, times), r.verdict(res, judged))
}

func (r row) verdict(res results, judged float64) string {
	switch {
	case res.worst(series{r.benchmark, ours, "failed"}) > 0:
		return "**missed**: operations failed"
	case math.IsNaN(judged):
		return "not measured"
	case r.target.met(judged):
		return "met"
	default:
		return "**missed**"
	}
}

func number(v float64) string {
	switch {
	case math.IsNaN(v):
		return ""
	case math.Abs(v) >= 100 || v == math.Trunc(v):
		return fmt.Sprintf("%.0f", v)
	default:
		return fmt.Sprintf("%.2f", v)
	}
}

func failures(res results) string {
	var found []string
	for s := range res {
		if s.unit == "failed" && res.worst(s) > 0 {
			found = append(found, fmt.Sprintf("%s/%s %s", s.benchmark, s.contender, number(res.worst(s))))
		}
	}
	if len(found) == 0 {
		return "No operation failed.\n"
	}
	slices.Sort(found)
	return "Failed operations in the worst run: " + strings.Join(found, ", ") + ".\n"
}
