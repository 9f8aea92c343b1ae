package lab

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A TD is the linear system (8) that the critic solves under one policy.
type TD struct {
	Horizon int
	Matrix  *mat.Dense // E[Φ]
	Vector  []float64  // E[b]
	WStar   []float64  // solves it, without projection

	p      *Policy
	system *system // nil for one-hot features
}

func checkHorizon(horizon int) error {
	if horizon < 1 || horizon > MaxHorizon {
		return &SettingError{"horizon", fmt.Sprintf("is %d, and must be from 1 to %d", horizon, MaxHorizon)}
	}
	return nil
}

// TD finds the system for frames of that many steps.
func (p *Policy) TD(horizon int) (_ *TD, err error) {
	if err := checkHorizon(horizon); err != nil {
		return nil, err
	}
	m, decay := p.m, math.Pow(p.m.Gamma, float64(horizon))
	returns := p.backups(make([]float64, m.States), horizon)[horizon]
	td := &TD{p: p, Horizon: horizon, Vector: m.sumFeatures(entrywise(p.Mu, returns))}
	later := p.laterFeatures(horizon)
	if m.phi == nil { // V solves it, however rare some states are
		td.Matrix, td.WStar = m.expectation(p.Mu, identityMinus(decay, later)), p.V
		return td, nil
	}
	later.Scale(-decay, later)
	later.Add(later, m.phi)
	td.Matrix = m.expectation(p.Mu, later)
	if td.system, err = factorise(td.Matrix, "the features are so nearly dependent, on the states that the policy visits, that the TD matrix"); err != nil {
		return nil, err
	}
	td.WStar = td.system.solve(td.Vector, false)
	return td, nil
}

// laterFeatures is E[φ] after that many steps from each state. It squares P only
// while that is cheaper than multiplying the features by it step by step.
func (p *Policy) laterFeatures(steps int) *mat.Dense {
	x, power := p.m.phi, p.P
	advance := func() {
		if x == nil {
			x = power
		} else {
			x = product(power, x)
		}
	}
	for ; steps/2*p.m.FeatureSize() > p.m.States; steps /= 2 {
		if steps%2 == 1 {
			advance()
		}
		power = product(power, power)
	}
	for range steps {
		advance()
	}
	return x
}

// WStar is the critic's fixed point w*. It is cheaper than TD for one-hot features.
func (p *Policy) WStar(horizon int) ([]float64, error) {
	if p.m.phi == nil {
		return p.V, nil
	}
	td, err := p.TD(horizon)
	if err != nil {
		return nil, err
	}
	return td.WStar, nil
}

// Sigma is σ = (1 − γ^T)λ of (9).
func (td *TD) Sigma() float64 { return td.share() * td.p.Lambda() }

// share is 1 − γ^T, the part of the discounted future that a frame covers.
func (td *TD) share() float64 { return 1 - math.Pow(td.p.m.Gamma, float64(td.Horizon)) }

// ExpectedH is E[H] of (13) at w*, for frames that start from μ.
func (td *TD) ExpectedH() [][]float64 {
	weights := floats.ScaleTo(make([]float64, len(td.p.Mu)), td.share(), td.p.Mu)
	return td.p.meanScore(weights, td.p.m.critic(td.WStar))
}

// FeatureBias is how far the critic's approximation error moves the actor's
// mean step, as a share of its length: ‖E[H]/(1 − γ^T) − G‖/‖G‖.
func (td *TD) FeatureBias() float64 {
	g := td.p.G()
	return TableDistance(td.p.meanScore(td.p.Mu, td.p.m.critic(td.WStar)), g) / TableNorm(g)
}
