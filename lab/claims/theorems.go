package claims

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/hba2c/hba2c/internal/chart"
	"github.com/hba2c/hba2c/lab"
)

// etas are the values of η₁ that are compared. The first is no momentum.
var etas = []float64{1, 0.5, 0.1, 0.02}

// sides is a theorem, rearranged as a bound on one mean over the frames.
type sides struct{ measured, bound, atStart float64 }

// A theoremRun is both theorems at one K.
type theoremRun struct {
	frames, horizon, c5 float64
	actor, critic       sides
	boundByEta          []float64 // of (40), for each of the etas
	trivial             float64   // what holds without learning
}

type theorems []theoremRun

func (s *study) measureTheorems() error {
	m, uniform, err := uniformOn(referenceMDP())
	if err != nil {
		return err
	}
	for _, frames := range size(s, []int64{100, 1000, 10_000, 100_000}, []int64{100, 1000}) {
		run, err := s.theoremRun(m, uniform.Mixing(), frames)
		if err != nil {
			return err
		}
		s.theorems = append(s.theorems, run)
	}
	return nil
}

// theoremRun keeps to every condition of Corollary 1: its T, and β = c₅α.
func (s *study) theoremRun(m *lab.MDP, mixing lab.Mixing, frames int64) (theoremRun, error) {
	const eta, betaScale = 0.5, 5
	k := float64(frames)
	beta := betaScale / math.Sqrt(k)
	horizon := int(mixing.LeastHorizon(m.Gamma, beta))
	e, err := m.SampleExtremes(s.ctx, horizon, 200, s.Seed)
	if err != nil {
		return theoremRun{}, err
	}
	b := m.Bounds(horizon, m.Radius())
	theory := b.Theory(e, e.GStar, e.GStar, eta, k)
	c3, c4, c5 := float64(theory.C3), float64(theory.C4), float64(theory.C5)
	rates, err := lab.Rate(s.ctx, m, lab.RateSettings{
		Horizon: horizon, Eta: eta, AlphaScale: betaScale / c5, BetaRatio: c5, Frames: []int64{frames},
		Seeds: size(s, 8, 2), Seed: s.firstSeed("theorems"), Progress: s.tick,
	})
	if err != nil {
		return theoremRun{}, err
	}
	mean := func(of func(lab.Trial) float64) float64 { return stat.Mean(collect(rates.Trials[0], of), nil) }
	rise, fall := mean(func(t lab.Trial) float64 { return t.Last.JMu - t.First.JMu }), mean(func(t lab.Trial) float64 { return t.First.Critic - t.Last.Critic })
	gradient, critic, first := float64(rates.Gradient.Mean[0]), float64(rates.Critic.Mean[0]), rates.Trials[0][0].First
	alpha, lipschitz, g := beta/c5, (1+m.Gamma)*lab.RPi, e.GStar

	right27 := rise/k + b.Rh*b.Rh*alpha*(e.L*alpha/2+beta)
	right31 := alpha*gradient/4 + fall/(2*k) + g*g*b.Rh*b.Rh*alpha*alpha + (c4/eta+b.Rg*b.Rg)*beta*beta +
		(c3/eta+2*b.Rw*g)*b.Rh*alpha*beta + 2*(1-eta)*beta*b.Rw*b.Rg/(eta*k)
	return theoremRun{
		frames: k, horizon: float64(horizon), c5: c5, trivial: b.Trivial(),
		actor:      sides{gradient, 2*right27/alpha + 2*lipschitz*lipschitz*critic, first.Gradient},
		critic:     sides{critic, right31 / (e.Sigma*beta - (lipschitz*g+2*g*g)*alpha), first.Critic},
		boundByEta: collect(etas, func(eta float64) float64 { return float64(b.Theory(e, g, g, eta, k).Bound) }),
	}, nil
}

func (t theorems) theorem1() Finding {
	f := t.finding("Theorem 1", "(27) bounds the mean of ‖∇J‖² by the critic's error and the step sizes.", "theorem1", "‖∇J‖²", func(r theoremRun) sides { return r.actor })
	first, last := t[0], t[len(t)-1]
	f.explain("Both theorems are tried on the reference MDP (5 states, 3 actions, one-hot features) with the conditions of Corollary 1: β = 5/√K, its least T (%g to %g), and α = β/c₅. "+
		"σ, c₂, G*, L* and L are the worst of 200 sampled policies, with G* and L* from the exact Jacobian. That flatters the bounds: "+
		"the paper's own formulas make them larger. Even so c₅ is %.0f, and the actor hardly moves.", first.horizon, last.horizon, last.c5)
	return f
}

func (t theorems) theorem2() Finding {
	f := t.finding("Theorem 2", "(31) bounds the mean of the critic's error ‖w − w*‖².", "theorem2", "‖w − w*‖²", func(r theoremRun) sides { return r.critic })
	f.explain("The runs and the sampled constants are those of Theorem 1.")
	return f
}

func (t theorems) finding(claim, statement, file, quantity string, of func(theoremRun) sides) Finding {
	all := collect(t, of)
	slack := slices.Min(collect(all, func(s sides) float64 { return s.bound / s.measured }))
	promise := slices.Min(collect(all, func(s sides) float64 { return s.bound / s.atStart }))
	f := newFinding(claim, statement, check(slack >= 1, "The mean of "+quantity+" is within the bound", "the bound is at least %.2g times it", slack))
	f.Checks = append(f.Checks, check(promise < 1, "The bound promises less than the run starts with", "it is at least %.2g times the first frame's %s", promise, quantity))
	if f.Verdict == Holds && !f.Checks[1].Passed {
		f.Verdict = Vacuous
	}
	frames := collect(t, func(r theoremRun) float64 { return r.frames })
	f.plot(file, claim+": the bound and the measurement", "", chart.Lines{
		X: chart.Axis{Label: "frames K", Log: true}, Y: chart.Axis{Label: "mean of " + quantity, Log: true}, Series: []chart.Series{
			{Name: "measured", X: frames, Y: collect(all, func(s sides) float64 { return s.measured }), Points: true},
			{Name: "bound", X: frames, Y: collect(all, func(s sides) float64 { return s.bound }), Points: true},
			{Name: "first frame", X: frames, Y: collect(all, func(s sides) float64 { return s.atStart }), Dashed: true},
		}})
	return f
}
