package main

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

// panels are the chart's parts, in two columns. Each has a scale of its own.
var panels = []row{
	{work: "1 caller: locks a second", benchmark: "1Caller", unit: "ops/s"},
	{work: "256 callers: locks a second", benchmark: "256Callers", unit: "ops/s"},
	{work: "One node, 1 caller: locks a second", benchmark: "OneNode1Caller", unit: "ops/s"},
	{work: "One node, 256 callers: locks a second", benchmark: "OneNode256Callers", unit: "ops/s"},
	{work: "64 callers, 2 of 5 nodes frozen: locks a second", benchmark: "64CallersFrozen", unit: "ops/s"},
	{work: "64 callers, 5 and 40 ms links: locks a second", benchmark: "Links64Callers", unit: "ops/s"},
	{work: "16 clients on one name: holds a second", benchmark: "Line16Clients", unit: "holds/s"},
	{work: "16 clients on one name: p99 wait in ms (less is better)", benchmark: "Line16Clients", unit: "p99-wait-ms"},
}

// In pixels.
const (
	panelWidth, panelHeight = 440, 136
	labelWidth, barsWidth   = 125, 245
	barPitch                = 22
)

// chart draws the medians as an SVG.
func chart(res results) (string, error) {
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="13">`+"\n",
		2*panelWidth, (len(panels)+1)/2*panelHeight)
	svg.WriteString(`<rect width="100%" height="100%" fill="white"/>` + "\n")
	for i, panel := range panels {
		contenders := slices.DeleteFunc([]string{ours, redsync, failFast, polling, bsm, rueidis, floor}, func(c string) bool {
			return panel.runs([]string{c}, res) == 0
		})
		if len(contenders) == 0 {
			return "", errors.New("the chart needs results for Benchmark" + panel.benchmark)
		}
		fmt.Fprintf(&svg, `<g transform="translate(%d %d)"><text x="10" y="22" font-weight="bold">%s</text>`+"\n",
			i%2*panelWidth, i/2*panelHeight, panel.work)
		drawBars(&svg, panel, contenders, res)
		svg.WriteString("</g>\n")
	}
	return svg.String() + "</svg>\n", nil
}

func drawBars(svg *strings.Builder, panel row, contenders []string, res results) {
	longest := math.SmallestNonzeroFloat64
	for _, c := range contenders {
		longest = max(longest, panel.figure(res, c))
	}
	for i, c := range contenders {
		value, y, fill := panel.figure(res, c), 34+i*barPitch, "#aab2bd"
		if c == ours {
			fill = "#c6302b"
		}
		width := value / longest * barsWidth
		fmt.Fprintf(svg, `<text x="%d" y="%d" text-anchor="end">%s</text>`, labelWidth-6, y+13, c)
		fmt.Fprintf(svg, `<rect x="%d" y="%d" width="%.1f" height="17" fill="%s"/>`, labelWidth, y, width, fill)
		fmt.Fprintf(svg, `<text x="%.1f" y="%d">%s</text>`+"\n", labelWidth+width+5, y+13, number(value))
	}
}
