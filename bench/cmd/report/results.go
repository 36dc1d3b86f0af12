package main

import (
	"errors"
	"io"
	"math"
	"slices"
	"strings"

	"golang.org/x/perf/benchfmt"
)

// A series is one metric of one sub-benchmark.
type series struct{ benchmark, contender, unit string }

// results holds each series' samples, one for each run.
type results map[series][]float64

func read(in io.Reader) (results, error) {
	res := results{}
	reader := benchfmt.NewReader(in, "input")
	for reader.Scan() {
		switch record := reader.Result().(type) {
		case *benchfmt.SyntaxError:
			return nil, record
		case *benchfmt.Result:
			benchmark, parts := record.Name.Parts()
			if len(parts) == 0 {
				continue
			}
			for _, v := range record.Values {
				s := series{string(benchmark), strings.TrimPrefix(string(parts[0]), "/"), v.Unit}
				res[s] = append(res[s], v.Value)
			}
		}
	}
	if err := reader.Err(); err != nil {
		return nil, err
	}
	if len(res) == 0 {
		return nil, errors.New("no benchmark results in the input")
	}
	return res, nil
}

// median is NaN for a series that did not run, and so is whatever is worked out from it.
func (r results) median(s series) float64 {
	sorted := slices.Sorted(slices.Values(r[s]))
	n := len(sorted)
	if n == 0 {
		return math.NaN()
	}
	return (sorted[(n-1)/2] + sorted[n/2]) / 2
}

// worst is the largest sample, for figures that one bad run must not hide in.
func (r results) worst(s series) float64 {
	if len(r[s]) == 0 {
		return math.NaN()
	}
	return slices.Max(r[s])
}
