package stats

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Level is the confidence of every interval.
const Level = 0.95

// A Bootstrap says how to resample. The zero value is ready to use.
type Bootstrap struct {
	Seed      uint64 // equal seeds give equal intervals
	Resamples int    // 0 is 2,000
}

// An Estimate is a statistic with its confidence interval. Low and High are NaN
// if no stratum has two runs, since one run says nothing of the spread.
type Estimate struct{ Value, Low, High float64 }

// Resample returns a statistic of the strata, with the interval of a bootstrap
// that redraws each stratum from its own runs. A run may be anything, such as a
// seed's whole curve. A resample keeps the runs in their order, so that sorted
// strata stay sorted. The statistic must neither change nor keep its argument;
// the resamples for which it is NaN are left out.
func Resample[T any](b Bootstrap, strata [][]T, statistic func([][]T) float64) Estimate {
	e := Estimate{statistic(strata), math.NaN(), math.NaN()}
	runs, freedom := 0, 0
	for _, stratum := range strata {
		runs, freedom = runs+len(stratum), freedom+max(len(stratum)-1, 0)
	}
	if freedom == 0 {
		return e
	}
	rng := rand.New(rand.NewPCG(b.Seed, 0))
	sample, counts := make([][]T, len(strata)), make([]int, runs)
	values := make([]float64, cmp.Or(b.Resamples, 2000))
	for r := range values {
		for i, stratum := range strata {
			sample[i] = redraw(rng, sample[i][:0], stratum, counts[:len(stratum)])
		}
		values[r] = statistic(sample)
	}
	if values = slices.DeleteFunc(values, math.IsNaN); len(values) > 0 {
		slices.Sort(values)
		p := tail(runs, freedom)
		e.Low, e.High = stat.Quantile(p, stat.Empirical, values, nil), stat.Quantile(1-p, stat.Empirical, values, nil)
	}
	return e
}

// redraw appends to dst as many draws from runs, with replacement, as there are runs.
func redraw[T any](rng *rand.Rand, dst, runs []T, counts []int) []T {
	clear(counts)
	for range runs {
		counts[rng.IntN(len(runs))]++
	}
	for i, count := range counts {
		for range count {
			dst = append(dst, runs[i])
		}
	}
	return dst
}

// tail is the share of resamples left out at each end. With few runs the plain
// 2.5% gives too narrow an interval, so it is shrunk to match Student's t: the
// expanded percentile interval.
func tail(runs, freedom int) float64 {
	t := distuv.StudentsT{Sigma: 1, Nu: float64(freedom)}.Quantile((1 - Level) / 2)
	return distuv.UnitNormal.CDF(t * math.Sqrt(float64(runs)/float64(freedom)))
}
