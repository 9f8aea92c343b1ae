// Package stats holds the statistics that Agarwal et al. (2021) recommend for
// comparing few runs: the interquartile mean, the probability of improvement
// and stratified bootstrap intervals.
//
// A stratum is the runs of one task. No function changes its arguments.
package stats

import (
	"slices"

	"gonum.org/v1/gonum/stat"
)

// IQM is the interquartile mean: the mean once the lowest and the highest
// ⌊n/4⌋ values are dropped. It is NaN without values.
func IQM(x []float64) float64 { return iqmInPlace(slices.Clone(x)) }

func iqmInPlace(x []float64) float64 {
	slices.Sort(x)
	cut := len(x) / 4
	return stat.Mean(x[cut:len(x)-cut], nil)
}

// StratifiedIQM is the IQM of the runs of all strata together, with its interval.
func StratifiedIQM(b Bootstrap, strata ...[]float64) Estimate {
	var pooled []float64
	return Resample(b, sorted(strata), func(sample [][]float64) float64 {
		pooled = pooled[:0]
		for _, runs := range sample {
			pooled = append(pooled, runs...)
		}
		return iqmInPlace(pooled)
	})
}

// Improvement is the probability that a run of x beats a run of y on a task
// drawn at random, with its interval. A tie counts as a half. x[i] and y[i] are
// the runs on task i; only their order matters, so they may be infinite.
func Improvement(b Bootstrap, x, y [][]float64) Estimate {
	return Resample(b, sorted(slices.Concat(x, y)), func(sample [][]float64) float64 {
		sum := 0.0
		for task := range x {
			sum += wins(sample[task], sample[len(x)+task])
		}
		return sum / float64(len(x))
	})
}

// wins is the Mann-Whitney U of two sorted samples, as a share of all pairs.
func wins(x, y []float64) float64 {
	below, notAbove, halves := 0, 0, 0
	for _, v := range x {
		for below < len(y) && y[below] < v {
			below++
		}
		for notAbove < len(y) && y[notAbove] <= v {
			notAbove++
		}
		halves += below + notAbove
	}
	return float64(halves) / float64(2*len(x)*len(y))
}

func sorted(strata [][]float64) [][]float64 {
	out := make([][]float64, len(strata))
	for i, runs := range strata {
		out[i] = slices.Clone(runs)
		slices.Sort(out[i])
	}
	return out
}
