package lab

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/hba2c/hba2c/internal/learn"
	"github.com/hba2c/hba2c/internal/stats"
	"github.com/hba2c/hba2c/lab/internal/parallel"
)

// Prescribed is the Horizon that gives each K the least T that Corollary 1
// allows for its β, with the mixing constants of the first, uniform policy.
const Prescribed = -1

// RateSettings are those of Rate. A zero field takes its default.
type RateSettings struct {
	Horizon    int     // T, or Prescribed: 5
	Eta        float64 // η₁: 0.5
	AlphaScale float64 // a, in α = a/√K: 10
	BetaRatio  float64 // c, in β = cα: 0.5
	Radius     float64 // R_w: MDP.Radius
	Schedule   string  // Corollary
	Batch      int     // 1
	Frames     []int64 // the values of K: 100, 300, … 30,000
	Seeds      int     // runs for each K: 24
	Seed       int64   // of the first run
	Detail     int64   // as in MDP.Trial: by the MDP's size
	// Progress, if not nil, is called after each run, from any goroutine.
	Progress func()
}

// Rates is the quantity of Corollary 1 against K.
type Rates struct {
	Runs     int     `json:"runs"`
	Horizon  int     `json:"T"`      // at the largest K
	Horizons []int   `json:"T_by_K"` // at each
	Eta      float64 `json:"eta1"`
	A        float64 `json:"a"`
	C        float64 `json:"c"`
	Radius   float64 `json:"R_w"`
	Schedule string  `json:"schedule"`
	Batch    int     `json:"batch"`
	Frames   []int64 `json:"K"`

	Gradient Curve `json:"gradient"`
	Critic   Curve `json:"critic"`
	Total    Curve `json:"total"`
	// LongestWStar is the largest ‖w*‖ that was met. Above R_w, the critic cannot converge.
	LongestWStar float64 `json:"longest_w_star"`

	Trials [][]Trial `json:"-"` // [K][run]
}

// A Curve is one term, averaged over runs, at each K. Low and High bound a 95%
// bootstrap interval. Spreads need two runs, and slopes two values of K.
type Curve struct {
	Mean          []Number `json:"mean"`
	StandardError []Number `json:"standard_error"`
	Low           []Number `json:"low"`
	High          []Number `json:"high"`
	// Slope is that of log Mean against log K, by least squares.
	Slope              Number `json:"slope"`
	SlopeStandardError Number `json:"slope_standard_error"`
	SlopeLow           Number `json:"slope_low"`
	SlopeHigh          Number `json:"slope_high"`
}

// WithDefaults fills the zero fields, and puts Frames in order.
func (s RateSettings) WithDefaults(m *MDP) RateSettings {
	s.Horizon, s.Eta, s.Seeds, s.Batch = cmp.Or(s.Horizon, 5), cmp.Or(s.Eta, 0.5), cmp.Or(s.Seeds, 24), cmp.Or(s.Batch, 1)
	s.AlphaScale, s.BetaRatio, s.Schedule = cmp.Or(s.AlphaScale, 10), cmp.Or(s.BetaRatio, 0.5), cmp.Or(s.Schedule, Corollary)
	s.Radius, s.Detail = cmp.Or(s.Radius, m.Radius(), 1), cmp.Or(s.Detail, m.affordableDetail())
	if s.Frames = slices.Compact(slices.Sorted(slices.Values(s.Frames))); len(s.Frames) == 0 {
		s.Frames = []int64{100, 300, 1000, 3000, 10_000, 30_000}
	}
	return s
}

// plan is the settings of the runs at each K.
func (s RateSettings) plan(m *MDP) (plan []Settings, err error) {
	if err := cmp.Or(checkRange("alpha-scale", s.AlphaScale, 0, 1e6), checkRange("beta-ratio", s.BetaRatio, 0, 1e6),
		checkRange("seeds", float64(s.Seeds), 0, float64(1_000_000/len(s.Frames))), checkRange("frames", float64(s.Frames[0]), 0, 1e12)); err != nil {
		return nil, err
	}
	horizon := func(int64) (int, error) { return s.Horizon, nil }
	if s.Horizon == Prescribed {
		if horizon, err = s.prescription(m); err != nil {
			return nil, err
		}
	}
	for _, k := range s.Frames {
		run := Settings{Batch: s.Batch, Eta: s.Eta, Alpha: s.AlphaScale, Beta: s.AlphaScale * s.BetaRatio, Radius: s.Radius, Schedule: s.Schedule, Frames: k}
		if run.Horizon, err = horizon(k); err != nil {
			return nil, err
		}
		if err := run.resolve(); err != nil {
			return nil, err
		}
		plan = append(plan, run)
	}
	return plan, nil
}

// prescription gives T for a K, from the run's last and smallest β.
func (s RateSettings) prescription(m *MDP) (func(frames int64) (int, error), error) {
	if err := m.Ergodic(); err != nil {
		return nil, fmt.Errorf("no T satisfies Corollary 1, since Assumption 2 fails: %w", err)
	}
	uniform, err := m.Evaluate(nil)
	if err != nil {
		return nil, err
	}
	mixing := uniform.Mixing()
	return func(frames int64) (int, error) {
		_, factor := learn.StepFactors(s.Schedule, frames-1, frames)
		least := mixing.LeastHorizon(m.Gamma, factor*s.AlphaScale*s.BetaRatio)
		if !(least <= MaxHorizon) {
			return 0, fmt.Errorf("at K = %d Corollary 1 needs T = %g, and the limit is %d", frames, least, MaxHorizon)
		}
		return int(least), nil
	}, nil
}

// Rate runs Algorithm 1 from v = w = 0 for each K, and measures the mean of
// ‖G(v_k)‖² + ‖w_k − w*(v_k)‖² over its frames.
func Rate(ctx context.Context, m *MDP, s RateSettings) (*Rates, error) {
	s = s.WithDefaults(m)
	plan, err := s.plan(m)
	if err != nil {
		return nil, err
	}
	trials, err := parallel.Map(ctx, len(plan)*s.Seeds, func(ctx context.Context, i int) (Trial, error) {
		if s.Progress != nil {
			defer s.Progress()
		}
		return m.Trial(ctx, plan[i%len(plan)], s.Detail, s.Seed+int64(i/len(plan))) // so that progress is even
	})
	if err != nil {
		return nil, err
	}
	r := &Rates{
		Runs: s.Seeds, Eta: s.Eta, A: s.AlphaScale, C: s.BetaRatio, Radius: s.Radius, Schedule: s.Schedule, Batch: s.Batch,
		Frames: s.Frames, Trials: make([][]Trial, len(plan)),
	}
	for _, run := range plan {
		r.Horizon, r.Horizons = run.Horizon, append(r.Horizons, run.Horizon)
	}
	for i, t := range trials {
		r.Trials[i%len(plan)], r.LongestWStar = append(r.Trials[i%len(plan)], t), max(r.LongestWStar, t.LongestWStar)
	}
	r.Gradient = r.curve(func(t Trial) float64 { return t.Gradient })
	r.Critic = r.curve(func(t Trial) float64 { return t.Critic })
	r.Total = r.curve(Trial.Total)
	return r, nil
}

func (r *Rates) curve(term func(Trial) float64) (c Curve) {
	values, logK := newTable(len(r.Frames), r.Runs), make([]float64, len(r.Frames))
	for i, row := range values {
		for j, t := range r.Trials[i] {
			row[j] = term(t)
		}
		mean := stats.Resample(stats.Bootstrap{}, values[i:i+1], func(x [][]float64) float64 { return stat.Mean(x[0], nil) })
		c.Mean, c.Low, c.High = append(c.Mean, Number(mean.Value)), append(c.Low, Number(mean.Low)), append(c.High, Number(mean.High))
		c.StandardError = append(c.StandardError, Number(stat.StdErr(stat.StdDev(row, nil), float64(r.Runs))))
		logK[i] = math.Log(float64(r.Frames[i]))
	}
	slope := stats.Resample(stats.Bootstrap{}, values, func(x [][]float64) float64 {
		logMean := make([]float64, len(x))
		for i, row := range x {
			logMean[i] = math.Log(stat.Mean(row, nil))
		}
		_, slope := stat.LinearRegression(logK, logMean, nil, false)
		return slope
	})
	c.Slope, c.SlopeLow, c.SlopeHigh = Number(slope.Value), Number(slope.Low), Number(slope.High)
	c.SlopeStandardError = (c.SlopeHigh - c.SlopeLow) / (2 * 1.96) // as for a normal distribution
	return c
}
