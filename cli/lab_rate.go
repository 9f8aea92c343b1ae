package cli

import (
	"fmt"
	"sync"

	"github.com/hba2c/hba2c/lab"
)

type labRateCmd struct {
	mdpFlags
	Horizon    string  `default:"5" help:"T, or 'corollary' for the least that Corollary 1 allows at each K."`
	AlphaScale float64 `default:"10" help:"a, in α = a/√K."`
	BetaRatio  float64 `default:"0.5" help:"c, in β = cα."`
	Seeds      count   `default:"24" help:"Runs for each K."`
	Frames     []count `placeholder:"K" help:"The values of K (default: 100,300,1000,3000,10000,30000)."`
	Schedule   string  `default:"corollary" enum:"corollary,two-timescale,constant" help:"Divide a and ca by √K (corollary), by (1+k)^0.6 and (1+k)^0.4 (two-timescale), or not at all (constant)."`
	Batch      count   `default:"1" help:"Trajectories that each update averages over."`
}

func (c *labRateCmd) Run(a *app) error {
	m, settings, err := c.settings()
	if err != nil {
		return err
	}
	meter := newMeter(a.stderr, int64(settings.Seeds*len(settings.Frames)), "runs")
	var mu sync.Mutex
	var done int64
	settings.Progress = func() {
		mu.Lock()
		defer mu.Unlock()
		done++
		meter.show(done, "")
	}
	r, err := lab.Rate(a.ctx, m, settings)
	if meter.close(); err != nil {
		return asFlagError(err)
	}
	a.warnOfRadius(r.LongestWStar, r.Radius)
	if err := m.Ergodic(); err != nil {
		a.say("Warning: Assumption 2 fails, so Corollary 1 promises nothing here: %v.", err)
	}
	return a.result(r, describeRates(r))
}

func (c *labRateCmd) settings() (m *lab.MDP, s lab.RateSettings, err error) {
	s = lab.RateSettings{
		Horizon: lab.Prescribed, Eta: c.Eta, AlphaScale: c.AlphaScale, BetaRatio: c.BetaRatio,
		Schedule: c.Schedule, Batch: int(c.Batch), Seeds: int(c.Seeds), Seed: int64(c.Seed),
	}
	if c.Horizon != "corollary" {
		var horizon count
		if horizon.UnmarshalText([]byte(c.Horizon)) != nil || horizon < 1 {
			return nil, s, usagef("--horizon is %q, and must be a number of steps above 0, or corollary", c.Horizon)
		}
		s.Horizon = int(horizon)
	}
	for _, k := range c.Frames {
		s.Frames = append(s.Frames, int64(k))
	}
	m, s.Radius, err = c.load(map[string]float64{"alpha-scale": c.AlphaScale, "beta-ratio": c.BetaRatio, "seeds": float64(c.Seeds), "batch": float64(c.Batch)})
	if err != nil {
		return nil, s, err
	}
	return m, s.WithDefaults(m), nil
}

func describeRates(r *lab.Rates) string {
	cell := func(value, low, high lab.Number) string {
		if !(low < high) {
			return figure("%.3g", value)
		}
		return fmt.Sprintf("%.3g (%.3g to %.3g)", value, low, high)
	}
	mean := func(c lab.Curve, i int) string { return cell(c.Mean[i], c.Low[i], c.High[i]) }
	slope := func(c lab.Curve) string { return cell(c.Slope, c.SlopeLow, c.SlopeHigh) }
	var text sheet
	text.line("Means over the frames of %d runs, with 95%% intervals. Schedule %s, a = %g, c = %g, η₁ = %g, R_w = %.4g.\n", r.Runs, r.Schedule, r.A, r.C, r.Eta, r.Radius)
	text.line("K\tT\tgradient ‖∇J‖²\tcritic ‖w − w*‖²\ttotal")
	for i, k := range r.Frames {
		text.line("%d\t%d\t%s\t%s\t%s", k, r.Horizons[i], mean(r.Gradient, i), mean(r.Critic, i), mean(r.Total, i))
	}
	if len(r.Frames) > 1 {
		text.line("slope\t\t%s\t%s\t%s", slope(r.Gradient), slope(r.Critic), slope(r.Total))
		text.line("\nCorollary 1 promises a total slope of -0.5 or steeper, for large K.")
	}
	return text.String()
}
