package claims

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/hba2c/hba2c/internal/chart"
	"github.com/hba2c/hba2c/lab"
)

// steepEnough is the slope −1/2 of Corollary 1, with room for noise.
const steepEnough = -0.45

// A slope is that of the total on one random MDP.
type slope struct{ gamma, value float64 }

type rates struct {
	fixed, prescribed *lab.Rates
	oneHot, features  []slope
}

func (s *study) rateSettings(purpose string) lab.RateSettings {
	return lab.RateSettings{Frames: size(s, nil, []int64{100, 300}), Seeds: size(s, 24, 3), Seed: s.firstSeed(purpose), Detail: 32, Progress: s.tick}
}

func (s *study) measureRates() error {
	m, err := referenceMDP()
	if err != nil {
		return err
	}
	r, settings := &s.rates, s.rateSettings("rates")
	if r.fixed, err = lab.Rate(s.ctx, m, settings); err != nil {
		return err
	}
	settings.Horizon = lab.Prescribed
	if r.prescribed, err = lab.Rate(s.ctx, m, settings); err != nil {
		return err
	}
	if r.oneHot, err = s.randomSlopes("one-hot slopes", false); err != nil {
		return err
	}
	r.features, err = s.randomSlopes("slopes with features", true)
	return err
}

func (s *study) randomSlopes(purpose string, withFeatures bool) ([]slope, error) {
	return each(s, size(s, 24, 2), func(i int) (slope, error) {
		rng := s.rng(purpose, i)
		m, err := randomMDP(rng, withFeatures)
		if err != nil {
			return slope{}, err
		}
		settings := s.rateSettings(purpose)
		settings.Seeds, settings.Seed, settings.Detail = 6, rng.Int64N(1<<50), 12
		r, err := lab.Rate(s.ctx, m, settings)
		if err != nil {
			return slope{}, err
		}
		return slope{m.Gamma, float64(r.Total.Slope)}, nil
	})
}

func describeSlope(c lab.Curve) string {
	return fmt.Sprintf("%.2f (%.2f to %.2f)", c.Slope, c.SlopeLow, c.SlopeHigh)
}

func slopeCheck(where string, r *lab.Rates) Check {
	return check(r.Total.Slope <= steepEnough, fmt.Sprintf("The slope is %g or steeper on the reference MDP, %s", steepEnough, where),
		"%s; the gradient's part alone has %.2f", describeSlope(r.Total), r.Gradient.Slope)
}

func slopeValue(s slope) float64 { return s.value }

func spreadCheck(where string, slopes []slope) Check {
	values := slices.Sorted(slices.Values(collect(slopes, slopeValue)))
	steep := count(values, func(x float64) bool { return x <= steepEnough })
	return check(4*steep >= 3*len(values), "It is so on three in four random MDPs "+where, "on %d of %d: the median is %.2f, and the range %.2f to %.2f",
		steep, len(values), stat.Quantile(0.5, stat.Empirical, values, nil), values[0], values[len(values)-1])
}

func curveSeries(name string, x []float64, c lab.Curve) chart.Series {
	return chart.Series{Name: name, X: x, Y: toFloats(c.Mean), Low: toFloats(c.Low), High: toFloats(c.High), Points: true}
}

func ratePlot(r *lab.Rates) chart.Lines {
	frames := toFloats(r.Frames)
	guide := collect(frames, func(k float64) float64 { return float64(r.Total.Mean[0]) / 5 * math.Sqrt(frames[0]/k) })
	return chart.Lines{X: chart.Axis{Label: "frames K", Log: true}, Y: chart.Axis{Label: "mean over the frames", Log: true}, Series: []chart.Series{
		curveSeries("critic ‖w − w*‖²", frames, r.Critic), curveSeries("gradient ‖∇J‖²", frames, r.Gradient), {Name: "slope −1/2", X: frames, Y: guide, Dashed: true},
	}}
}

func (r rates) corollary1(t theorems) Finding {
	horizons := r.prescribed.Horizons
	f := newFinding("Corollary 1", "With α and β of order 1/√K, the mean of ‖∇J‖² + ‖w − w*‖² falls as 1/√K.",
		slopeCheck(fmt.Sprint("with T = ", r.fixed.Horizon), r.fixed),
		slopeCheck(fmt.Sprintf("with the corollary's T (%d to %d)", horizons[0], horizons[len(horizons)-1]), r.prescribed),
		spreadCheck("with one-hot features", r.oneHot), spreadCheck("with fewer features than states", r.features))
	f.explain("α = %g/√K, β = %gα and η₁ = %g, over %d runs for each K from %d to %d. The slope is that of the logarithms, with a 95%% interval. "+
		"The reference MDP was picked for its slope, so the same settings are also tried on %s that nobody picked. "+
		"A shallow slope over this range of K does not refute the limit: it says that the limit has not set in.",
		r.fixed.A, r.fixed.C, r.fixed.Eta, r.fixed.Runs, r.fixed.Frames[0], slices.Max(r.fixed.Frames), randomMDPs)
	last := t[len(t)-1]
	f.explain("The corollary's own constants are not used. With the sampled ones of Theorem 1, (40) bounds the total at K = %.0f by %.2g, "+
		"where %.2g holds without any learning.", last.frames, slices.Min(last.boundByEta), last.trivial)
	f.plot("rate", fmt.Sprint("The rate with T = ", r.fixed.Horizon), "Bands are 95% intervals over the runs.", ratePlot(r.fixed))
	f.plot("rate-prescribed", "The rate with the corollary's T", "T grows as log K, so samples grow faster than frames.", ratePlot(r.prescribed))
	scatter := func(name string, slopes []slope) chart.Series {
		return chart.Series{Name: name, X: collect(slopes, func(s slope) float64 { return s.gamma }), Y: collect(slopes, slopeValue), Scatter: true}
	}
	f.plot("slopes", "The slope on MDPs that nobody picked", "Each point is one MDP.", chart.Lines{
		X: chart.Axis{Label: "γ"}, Y: chart.Axis{Label: "slope of the total"}, Series: []chart.Series{
			scatter("one-hot", r.oneHot), scatter("random features", r.features), {Name: "−1/2", X: []float64{0.6, 0.95}, Y: []float64{-0.5, -0.5}, Dashed: true},
		}})
	return f
}
