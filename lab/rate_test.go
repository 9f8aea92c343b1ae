package lab

import (
	"context"
	"errors"
	"math"
	"os"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func TestRateMatchesTheReference(t *testing.T) {
	want := recode[Rates](t, must(os.ReadFile("testdata/rates.json")))
	got := must(Rate(t.Context(), must(Load("testdata/mdp-onehot.json")), RateSettings{
		Horizon: want.Horizon, Eta: want.Eta, AlphaScale: want.A, BetaRatio: want.C, Seeds: want.Runs, Frames: want.Frames,
	}))
	matches(t, "R_w", got.Radius, want.Radius)
	for name, c := range map[string][2]Curve{"gradient": {got.Gradient, want.Gradient}, "critic": {got.Critic, want.Critic}, "total": {got.Total, want.Total}} {
		got, want := c[0], c[1]
		if !(math.Abs(float64(got.Slope-want.Slope)) < 0.05) || !(math.Abs(math.Log(float64(got.SlopeStandardError/want.SlopeStandardError))) < 0.7) {
			t.Errorf("%s: slope %v ± %v, want %v ± %v", name, got.Slope, got.SlopeStandardError, want.Slope, want.SlopeStandardError)
		}
		for i, mean := range want.Mean {
			if !(math.Abs(float64(got.Mean[i]-mean)) < 6*float64(want.StandardError[i])) {
				t.Errorf("%s: mean %v, want %v ± %v", name, got.Mean[i], mean, want.StandardError[i])
			}
		}
	}
}

func TestTrialsSampledMeanIsCloseToTheFullOne(t *testing.T) {
	m := must(Load("testdata/mdp-features.json"))
	s := Settings{Horizon: 5, Eta: 0.5, Alpha: 10, Beta: 5, Radius: m.Radius(), Schedule: Corollary, Frames: 3000}
	full, sampled := must(m.Trial(t.Context(), s, s.Frames, 1)), must(m.Trial(t.Context(), s, m.affordableDetail(), 1))
	if full.Last != sampled.Last || math.Abs(sampled.Critic/full.Critic-1) > 0.05 || math.Abs(sampled.Gradient/full.Gradient-1) > 0.001 {
		t.Errorf("got %+v, want %+v", sampled, full)
	}
}

// The mean of many frames, in several lanes, is what the exact values say.
func TestRunAgreesWithTheExactMeans(t *testing.T) {
	const horizon, frames = 3, 4000
	m := must(Load("testdata/mdp-features.json"))
	td := must(must(m.Evaluate(nil)).TD(horizon))
	r := must(m.NewRun(Settings{Horizon: horizon, Batch: 50, Eta: 1, Radius: 1}, seeded(1)))
	g, h := make([]float64, m.FeatureSize()), make([]float64, m.States*m.Actions)
	for range frames {
		r.Roll()
		r.Probe(td.WStar)
		floats.AddScaled(g, 1.0/frames, r.SemiGradient())
		floats.AddScaled(h, 1.0/frames, slices.Concat(r.PolicyGradient()...))
	}
	if want := slices.Concat(td.ExpectedH()...); floats.Norm(g, 2) > 0.01 || floats.Distance(h, want, 2) > 0.03*floats.Norm(want, 2) {
		t.Errorf("mean g(w*) = %v, mean H = %v, want 0 and %v", g, h, want)
	}
}

func TestPrescribedHorizonGrowsAndRunsRepeat(t *testing.T) {
	m, s := must(Load("testdata/mdp-onehot.json")), RateSettings{Horizon: Prescribed, Frames: []int64{900, 100}, Seeds: 2}
	got, again := must(Rate(t.Context(), m, s)), must(Rate(t.Context(), m, s))
	least := func(frames float64) int {
		return int(must(m.Evaluate(nil)).Mixing().LeastHorizon(m.Gamma, 5/math.Sqrt(frames)))
	}
	if want := []int{least(100), least(900)}; !slices.Equal(got.Horizons, want) || want[0] >= want[1] || !reflect.DeepEqual(got, again) {
		t.Errorf("T = %v, want %v; runs %+v and %+v", got.Horizons, want, got, again)
	}
}

func TestRateRefusesBadSettings(t *testing.T) {
	m := must(Load("testdata/mdp-biased.json"))
	for key, s := range map[string]RateSettings{
		"horizon": {Horizon: MaxHorizon + 1}, "eta": {Eta: 1.5}, "alpha-scale": {AlphaScale: math.NaN()}, "beta-ratio": {BetaRatio: -1},
		"radius": {Radius: math.Inf(1)}, "schedule": {Schedule: "fast"}, "batch": {Batch: 1e6}, "frames": {Frames: []int64{10, 0}}, "seeds": {Seeds: -1},
	} {
		_, err := Rate(t.Context(), m, s)
		if e, ok := errors.AsType[*SettingError](err); !ok || e.Key != key {
			t.Errorf("%s: %v", key, err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := Rate(ctx, m, RateSettings{Frames: []int64{1, 1e12}, Progress: cancel}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled run: %v", err)
	}
}

func TestRiccatiByHand(t *testing.T) {
	one := mat.NewDense(1, 1, []float64{1})
	lq := LQ{A: one, B: one, Q: one, R: one, Gamma: 0.5, Sigma: 1, Reach: 1}
	gain, cost, err := lq.Riccati() // p = 1 + p/(2 + p), so p = √2
	if err != nil {
		t.Fatal(err)
	}
	matches(t, "gain and cost", []any{gain.At(0, 0), cost.At(0, 0)}, []any{1 - math.Sqrt2, math.Sqrt2})
	lq.A, lq.B = mat.NewDense(1, 1, []float64{2}), mat.NewDense(1, 1, nil)
	if _, _, err := lq.Riccati(); err == nil {
		t.Error("a task that cannot be steered has a solution")
	}
}

func TestGaussianActorFindsTheRiccatiGain(t *testing.T) {
	lq := Oscillator()
	wantGain, wantCost, err := lq.Riccati()
	if err != nil {
		t.Fatal(err)
	}
	s := Settings{Horizon: 10, Batch: 8, Eta: 0.5, Alpha: 0.4, Beta: 200, Radius: 1000, Schedule: Corollary, Frames: 10_000}
	r := must(lq.NewRun(s, seeded(1)))
	for range s.Frames {
		r.Step()
	}
	if gain, cost := lq.Learned(r); !mat.EqualApprox(gain, wantGain, 0.08) || !mat.EqualApprox(cost, wantCost, 0.3) {
		t.Errorf("gain %v and cost %v, want %v and %v", rowsOf(gain), rowsOf(cost), rowsOf(wantGain), rowsOf(wantCost))
	}
}
