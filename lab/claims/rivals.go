package claims

import (
	"fmt"
	"math"

	"github.com/hba2c/hba2c/internal/chart"
	"github.com/hba2c/hba2c/internal/page"
	"github.com/hba2c/hba2c/internal/stats"
	"github.com/hba2c/hba2c/lab"
)

// methods are HB-A2C and then its rivals, as settings of the one learner.
var methods = []struct {
	name, promise, schedule string
	eta                     float64
}{
	{"HB-A2C", "1/√K", lab.Corollary, 0.5},
	{"single-timescale, no momentum", "log²K/√K", lab.Corollary, 1},
	{"two-timescale", "K^-0.4", lab.TwoTimescale, 1},
}

// rivals holds the rates of each of the methods.
type rivals []*lab.Rates

func (s *study) measureRivals() error {
	m, err := referenceMDP()
	if err != nil {
		return err
	}
	for _, method := range methods {
		settings := s.rateSettings("rivals")
		settings.Eta, settings.Schedule = method.eta, method.schedule
		if settings.BetaRatio, err = s.bestBetaRatio(m, settings); err != nil {
			return err
		}
		r, err := lab.Rate(s.ctx, m, settings)
		if err != nil {
			return err
		}
		s.rivals = append(s.rivals, r)
	}
	return nil
}

// bestBetaRatio tunes for the geometric mean over K, on seeds of its own. α is not tuned,
// since the total is nearly all the critic's, and would favour an actor that stands still.
func (s *study) bestBetaRatio(m *lab.MDP, settings lab.RateSettings) (best float64, err error) {
	settings.Seeds, settings.Seed = size(s, 8, 1), s.firstSeed("tuning rivals")
	least := math.Inf(1)
	for _, settings.BetaRatio = range []float64{0.125, 0.18, 0.25, 0.35, 0.5, 0.71, 1, 1.4, 2, 2.8} {
		r, err := lab.Rate(s.ctx, m, settings)
		if err != nil {
			return 0, err
		}
		if total := meanLog(toFloats(r.Total.Mean)); total < least {
			least, best = total, settings.BetaRatio
		}
	}
	return best, nil
}

// ratio is the geometric mean over K of HB-A2C's total over a rival's. Runs are paired by seed.
func (r rivals) ratio(rival int) stats.Estimate {
	pairs := make([][][2]float64, len(r[0].Frames))
	for k, trials := range r[0].Trials {
		for i, t := range trials {
			pairs[k] = append(pairs[k], [2]float64{t.Total(), r[rival].Trials[k][i].Total()})
		}
	}
	ratioOfMeans := func(pairs [][2]float64) float64 {
		var ours, theirs float64
		for _, pair := range pairs {
			ours, theirs = ours+pair[0], theirs+pair[1]
		}
		return ours / theirs
	}
	return stats.Resample(stats.Bootstrap{}, pairs, func(x [][][2]float64) float64 { return math.Exp(meanLog(collect(x, ratioOfMeans))) })
}

func describe(e stats.Estimate) string {
	return fmt.Sprintf("%.2f (%.2f to %.2f)", e.Value, e.Low, e.High)
}

// clearGain wants a ratio that is surely below 1, and by enough to matter.
func clearGain(ratio stats.Estimate) bool { return ratio.High < 1 && ratio.Value < 0.95 }

func (r rivals) check(rival int) Check {
	ratio := r.ratio(rival)
	return check(clearGain(ratio), "At equal samples HB-A2C has 5% less error than the rival: "+methods[rival].name, "its error is %s times the rival's", describe(ratio))
}

func (r rivals) show(f *Finding) {
	f.explain("The rivals are settings of the same learner, on the reference MDP with T = %d, so equal K is equal samples. "+
		"All have a = %g. Each has its own best β/α, tuned on other seeds. Errors are compared by their geometric mean over K.", r[0].Horizon, r[0].A)
	table := page.Table{Title: "The rivals", Head: []string{"Method", "Proven rate", "η₁", "Best β/α", "Measured slope", "Total at the largest K"}}
	plot := chart.Lines{X: chart.Axis{Label: "samples K·T", Log: true}, Y: chart.Axis{Label: "mean of ‖∇J‖² + ‖w − w*‖²", Log: true}}
	for i, rates := range r {
		table.Rows = append(table.Rows, []string{
			methods[i].name, methods[i].promise, fmt.Sprint(rates.Eta), fmt.Sprint(rates.C), describeSlope(rates.Total), fmt.Sprintf("%.3g", rates.Total.Mean[len(rates.Frames)-1]),
		})
		series := curveSeries(methods[i].name, collect(rates.Frames, func(k int64) float64 { return float64(k) * float64(rates.Horizon) }), rates.Total)
		series.Dashed = i > 0
		plot.Series = append(plot.Series, series)
	}
	f.tables = append(f.tables, table)
	f.plot("rivals", "HB-A2C and its rivals", "Bands are 95% intervals over the runs.", plot)
}
