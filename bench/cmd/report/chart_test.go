package main

import (
	"encoding/xml"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBarsAreInProportionToTheMedians(t *testing.T) {
	res := results{}
	_, err := chart(res)
	require.ErrorContains(t, err, "Benchmark1Caller")

	for _, panel := range panels {
		res[series{panel.benchmark, ours, panel.unit}] = []float64{900, 100, 50}
		res[series{panel.benchmark, redsync, panel.unit}] = []float64{20}
	}
	text, err := chart(res)
	require.NoError(t, err)
	var svg struct {
		Bars []struct {
			Width float64 `xml:"width,attr"`
		} `xml:"g>rect"`
	}
	require.NoError(t, xml.Unmarshal([]byte(text), &svg))
	require.Len(t, svg.Bars, 2*len(panels))
	assert.InDelta(t, 5, svg.Bars[0].Width/svg.Bars[1].Width, 0.01)
}
