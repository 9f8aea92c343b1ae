package stats

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

func TestIQMByHand(t *testing.T) {
	for _, c := range []struct {
		x    []float64
		want float64
	}{
		{[]float64{7}, 7},
		{[]float64{9, 1, 2}, 4},                       // too few to drop any
		{[]float64{100, 2, 4, -50}, 3},                // 2, 4
		{[]float64{5, 1, 9, 3, 4, 1000, 4}, 5},        // 3, 4, 4, 5, 9
		{[]float64{8, 7, 6, 5, 4, 3, 2, -1e300}, 4.5}, // 3, 4, 5, 6
	} {
		before := slices.Clone(c.x)
		if got := IQM(c.x); got != c.want || !slices.Equal(c.x, before) {
			t.Errorf("IQM(%v) = %v and left %v; want %v", before, got, c.x, c.want)
		}
	}
	if got := IQM(nil); !math.IsNaN(got) {
		t.Errorf("IQM of nothing = %v", got)
	}
}

func TestStratifiedIQMByHand(t *testing.T) {
	// Every resample has two 0s and two 10s. Pooled resampling would reach from 0 to 10.
	if got := StratifiedIQM(Bootstrap{}, []float64{0, 0}, []float64{10, 10}); got != (Estimate{5, 5, 5}) {
		t.Errorf("constant strata: %v", got)
	}
	// The resamples' means are 2, 4 and 6, with chances 1/4, 1/2 and 1/4.
	if got := StratifiedIQM(Bootstrap{}, []float64{6, 2}); got != (Estimate{4, 2, 6}) {
		t.Errorf("two runs: %v", got)
	}
	if got := StratifiedIQM(Bootstrap{}, []float64{1}, []float64{3}); got.Value != 2 || !math.IsNaN(got.Low) || !math.IsNaN(got.High) {
		t.Errorf("one run a task must give no interval: %v", got)
	}
}

func TestImprovementByHand(t *testing.T) {
	// First task: 3 beats 1 and 2, and 2 beats 1 and ties with 2: 3.5 of 6 pairs. Second: a tie and a win, 1.5 of 2.
	x, y := [][]float64{{3, 2}, {math.Inf(-1), 0}}, [][]float64{{4, 1, 2}, {math.Inf(-1)}}
	want := (3.5/6 + 1.5/2) / 2
	if got, back := Improvement(Bootstrap{}, x, y), Improvement(Bootstrap{}, y, x); math.Abs(got.Value-want)+math.Abs(back.Value-(1-want)) > 1e-15 {
		t.Errorf("got %v and, reversed, %v; want %v", got, back, want)
	}
}

func TestTailByHand(t *testing.T) {
	// Φ(−2.262 √(10/9)) = Φ(−2.385), from tables.
	if few, many := tail(10, 9), tail(1e6, 1e6-1); math.Abs(few-0.00855) > 2e-5 || math.Abs(many-0.025) > 1e-5 {
		t.Errorf("tails %v and %v", few, many)
	}
}

func TestSeedDecidesTheInterval(t *testing.T) {
	x := draw(30, rand.New(rand.NewPCG(1, 1)).NormFloat64, 0)
	a, again, b := StratifiedIQM(Bootstrap{Seed: 1}, x), StratifiedIQM(Bootstrap{Seed: 1}, x), StratifiedIQM(Bootstrap{Seed: 2}, x)
	if a != again || a == b {
		t.Errorf("seed 1 gave %v and %v, seed 2 %v", a, again, b)
	}
}

func draw(n int, next func() float64, shift float64) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = next() + shift
	}
	return x
}

func TestCoverage(t *testing.T) {
	const repeats = 1000
	rng := rand.New(rand.NewPCG(7, 7))
	normal := func(n int, shift float64) []float64 { return draw(n, rng.NormFloat64, shift) }
	// The middle half of an exponential has the mean 2 [(1−p)(1 − ln(1−p))] from p = 3/4 to 1/4.
	skewed := 2 * (0.75*(1-math.Log(0.75)) - 0.25*(1-math.Log(0.25)))
	for _, c := range []struct {
		name         string
		truth, least float64
		estimate     func(Bootstrap) Estimate
	}{
		{"IQM, 5 runs", 0, 0.92, func(b Bootstrap) Estimate { return StratifiedIQM(b, normal(5, 0)) }},
		{"IQM, 10 runs", 0, 0.93, func(b Bootstrap) Estimate { return StratifiedIQM(b, normal(10, 0)) }},
		{"IQM, 20 skewed runs", skewed, 0.93, func(b Bootstrap) Estimate { return StratifiedIQM(b, draw(20, rng.ExpFloat64, 0)) }},
		{"IQM, 3 tasks of 5 runs", 0, 0.93, func(b Bootstrap) Estimate { return StratifiedIQM(b, normal(5, -1), normal(5, 0), normal(5, 1)) }},
		{"improvement, 2 tasks of 10 runs", (distuv.UnitNormal.CDF(1/math.Sqrt2) + 0.5) / 2, 0.93, func(b Bootstrap) Estimate {
			return Improvement(b, [][]float64{normal(10, 1), normal(10, 9)}, [][]float64{normal(10, 0), normal(10, 9)})
		}},
		{"mean, 10 runs", 0, 0.93, func(b Bootstrap) Estimate {
			return Resample(b, [][]float64{normal(10, 0)}, func(s [][]float64) float64 { return stat.Mean(s[0], nil) })
		}},
	} {
		covered := 0.0
		for i := range uint64(repeats) {
			if e := c.estimate(Bootstrap{Seed: i, Resamples: 500}); e.Low <= c.truth && c.truth <= e.High {
				covered++
			}
		}
		share := covered / repeats
		t.Logf("%s: %.1f%%", c.name, 100*share)
		if share < c.least || share > 0.98 {
			t.Errorf("%s: the interval held the truth %.1f%% of the time", c.name, 100*share)
		}
	}
}

func BenchmarkStratifiedIQM(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 1))
	x, y := draw(5000, rng.NormFloat64, 0), draw(5000, rng.NormFloat64, 0)
	for b.Loop() {
		StratifiedIQM(Bootstrap{}, x, y)
	}
}
