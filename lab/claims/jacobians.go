package claims

import (
	"fmt"
	"math"
	"slices"

	"github.com/hba2c/hba2c/internal/chart"
	"github.com/hba2c/hba2c/lab"
)

// shares is ‖∇w*‖ divided by the paper's formulas for G* and for L*.
type shares struct{ ofGStar, ofLStar float64 }

type jacobians struct {
	random  []shares
	lengths []int
	chains  []shares
}

func (s *study) measureJacobians() (err error) {
	j := &s.jacobians
	j.random, err = each(s, size(s, 100, 4), func(i int) (shares, error) {
		rng := s.rng("jacobians", i)
		m, err := randomMDP(rng, i%2 == 0)
		if err != nil {
			return shares{}, err
		}
		horizon := 1 + rng.IntN(10)
		e, err := m.SampleExtremes(s.ctx, horizon, 20, rng.Int64())
		return sharesOf(m.Bounds(horizon, m.Radius()), e), err
	})
	if err != nil {
		return err
	}
	j.lengths = size(s, []int{4, 8, 16, 32, 64, 128, 256, 512}, []int{4, 128})
	j.chains, err = each(s, len(j.lengths), func(i int) (shares, error) { return chainShares(j.lengths[i]) })
	return err
}

func sharesOf(b lab.Bounds, e lab.Extremes) shares {
	return shares{e.GStar / b.GStar(e.Sigma), e.GStar / b.LStar(e.Sigma, e.C2)}
}

// chainShares uses the constant feature, so that w* is the average reward over
// 1 − γ. Then σ is the same for all policies, and 1/(1 − γ) is a valid R_w.
func chainShares(states int) (shares, error) {
	const gamma = 0.1
	m, err := lab.Chain(states, 0, gamma)
	if err != nil {
		return shares{}, err
	}
	m, p, err := uniformOn(m.WithFeatures(slices.Repeat([][]float64{{1}}, states)))
	if err != nil {
		return shares{}, err
	}
	td, err := p.TD(1)
	if err != nil {
		return shares{}, err
	}
	e, err := td.Extremes()
	return sharesOf(m.Bounds(1, 1/(1-gamma)), e), err
}

func (j jacobians) lemma3() Finding {
	ofGStar, ofLStar := func(s shares) float64 { return s.ofGStar }, func(s shares) float64 { return s.ofLStar }
	lipschitz := slices.Max(collect(slices.Concat(j.random, j.chains), ofLStar))
	random, chains := slices.Max(collect(j.random, ofGStar)), collect(j.chains, ofGStar)
	worst := slices.Max(chains)
	f := newFinding("Lemma 3", "w* is Lipschitz in the actor, and its Jacobian is bounded, by the L* of (58) and the G* of (59).",
		check(lipschitz <= 1, "‖∇w*‖ ≤ L*", "at most %.3g%% of it", 100*lipschitz),
		check(random <= 1, "‖∇w*‖ ≤ G* on random MDPs", "at most %.3g%% of it", 100*random),
		check(worst <= 1, "‖∇w*‖ ≤ G* on chains", "%.3g times G* at %d states", worst, j.lengths[max(slices.Index(chains, worst), 0)]))
	f.explain("The exact Jacobian is compared with the formulas at 20 random policies on each of %d %s, and at the uniform policy on chains. "+
		"(56) differentiates the policy but not its stationary distribution. On a long chain that missing term grows as the root of the length, "+
		"while (59) does not depend on the length.", len(j.random), randomMDPs)
	lengths := toFloats(j.lengths)
	f.plot("jacobian", "The Jacobian of w* against the paper's G*", fmt.Sprintf(
		"Chains of up to %.0f states with one constant feature, γ = 0.1, T = 1 and R_w = 1/(1 − γ), which holds every w*.", math.Round(slices.Max(lengths))),
		chart.Lines{X: chart.Axis{Label: "states", Log: true}, Y: chart.Axis{Label: "‖∇w*‖ ÷ G*", Include: []float64{0}}, Series: []chart.Series{
			{Name: "exact", X: lengths, Y: chains, Points: true},
			{Name: "what (25) allows", X: lengths, Y: slices.Repeat([]float64{1}, len(lengths)), Dashed: true},
		}})
	return f
}
