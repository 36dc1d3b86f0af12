package main

// A baseline is a figure that ours is divided by.
type baseline struct {
	name  string
	value func(results, row) float64
}

var (
	fasterRate  = fasterOf(redsync, failFast)
	shorterWait = baseline{"the faster redsync", func(res results, r row) float64 { return min(r.figure(res, redsync), r.figure(res, failFast)) }}
)

func fasterOf(mode, otherMode string) baseline {
	return baseline{"the faster redsync", func(res results, r row) float64 { return max(r.figure(res, mode), r.figure(res, otherMode)) }}
}

func rival(name string) baseline {
	return baseline{name, func(res results, r row) float64 { return r.figure(res, name) }}
}

func ourOwn(benchmark, name string) baseline { return figureOf(benchmark, ours, name) }

// figureOf is a contender's figure in another benchmark than the row's.
func figureOf(benchmark, contender, name string) baseline {
	return baseline{name, func(res results, r row) float64 { return res.median(series{benchmark, contender, r.unit}) }}
}

type target struct {
	relation string
	limit    float64
	met      func(float64) bool
}

func atLeast(limit float64) target {
	return target{"at least", limit, func(v float64) bool { return v >= limit }}
}

func atMost(limit float64) target {
	return target{"at most", limit, func(v float64) bool { return v <= limit }}
}

func under(limit float64) target {
	return target{"under", limit, func(v float64) bool { return v < limit }}
}
