package lab

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/hba2c/hba2c/internal/stream"
)

// The constants of Assumption 1, which every tabular softmax meets.
const (
	RPi      = math.Sqrt2     // R_π of (15a)
	LPiPrime = 0.5            // L′_π of (15b)
	LPi      = math.Sqrt2 / 4 // L_π of (15c)
)

// Bounds are the constants of Lemma 1, which have closed forms.
type Bounds struct {
	Rr float64 `json:"R_r"`
	Rw float64 `json:"R_w"`
	C1 float64 `json:"c1"`
	Rg float64 `json:"R_g"`
	Rh float64 `json:"R_h"`

	gamma, decay     float64 // γ and γ^T
	horizon, actions float64
}

// Bounds is Lemma 1, for that T and R_w.
func (m *MDP) Bounds(horizon int, radius float64) Bounds {
	b := Bounds{Rr: m.RewardBound(), Rw: radius, gamma: m.Gamma, horizon: float64(horizon), actions: float64(m.Actions)}
	b.decay = math.Pow(b.gamma, b.horizon)
	b.C1 = (1 - b.decay) / (1 - b.gamma)
	b.Rg = (1+b.decay)*b.Rw + b.C1*b.Rr    // (41)
	b.Rh = RPi * (b.Rr + (1+b.gamma)*b.Rw) // (42)
	return b
}

// GStar is the paper's formula (59) for the bound on ‖∇w*‖.
func (b Bounds) GStar(sigma float64) float64 { return RPi / sigma * b.Rg }

// LStar is the paper's formula (58) for the Lipschitz constant of w*.
func (b Bounds) LStar(sigma, c2 float64) float64 {
	return (1 + c2 + 2*(1+b.decay)*c2/sigma) / sigma * b.C1 * b.Rr * b.actions * LPi
}

// BiasSlope is what (23) multiplies R_g‖v_k − v_{k−1}‖ by.
func (b Bounds) BiasSlope(c2 float64) float64 { return (c2 + 2*b.horizon) * b.actions * LPi }

// Trivial bounds ‖∇J‖² + ‖w − w*‖² without any learning.
func (b Bounds) Trivial() float64 { return b.Rh*b.Rh + 4*b.Rw*b.Rw }

// Extremes are constants that should hold for every policy. They are the worst
// over a sample, so Sigma is an upper estimate and the others are lower ones.
type Extremes struct {
	Policies int     `json:"policies"`
	Sigma    float64 `json:"sigma"`
	C2       float64 `json:"c2"`
	// GStar is the largest ‖∇w*‖. By the mean value theorem it is L* too.
	GStar float64 `json:"G_star"`
	// L is the fastest change of G, along G, which is where the actor goes.
	L float64 `json:"L"`
}

// Extremes of this policy alone.
func (td *TD) Extremes() (e Extremes, err error) {
	e = Extremes{Policies: 1, Sigma: td.Sigma()}
	jacobian, err := td.Jacobian()
	if err != nil {
		return e, err
	}
	e.GStar = jacobian.Norm()
	if e.C2, err = td.p.Sensitivity(); err != nil {
		return e, err
	}
	e.L, err = td.p.curvature()
	return e, err
}

func (p *Policy) curvature() (float64, error) {
	const step = 1e-4
	g, logits := p.G(), newTable(p.m.States, p.m.Actions)
	length := TableNorm(g)
	if length < 1e-300 {
		return 0, nil
	}
	for s, row := range logits {
		for a := range row {
			row[a] = math.Log(p.Pi[s][a])
		}
		floats.AddScaled(row, step/length, g[s])
	}
	moved, err := p.m.Evaluate(logits)
	if err != nil {
		return 0, err
	}
	return TableDistance(moved.G(), g) / step, nil
}

// Merge is the worse of each constant.
func (e Extremes) Merge(f Extremes) Extremes {
	return Extremes{e.Policies + f.Policies, min(e.Sigma, f.Sigma), max(e.C2, f.C2), max(e.GStar, f.GStar), max(e.L, f.L)}
}

// affordablePolicies is how many SampleExtremes can try in about half a second.
func (m *MDP) affordablePolicies(horizon int) int {
	s, steps := float64(m.States), float64(horizon)
	cost := s*s*(4*s+60*float64(m.Actions)) + 3e3*steps
	if m.phi != nil {
		cost += s * s * (12*float64(m.FeatureSize()) + 120*steps)
	}
	return int(min(1.5e9/cost, 200))
}

// SampleExtremes tries that many random policies, from nearly uniform to nearly
// deterministic. It passes over those that float64 cannot solve.
func (m *MDP) SampleExtremes(ctx context.Context, horizon, policies int, seed int64) (Extremes, error) {
	worst, rng := Extremes{Sigma: math.Inf(1)}, stream.New(seed, "policies", 0).Rand
	for range policies {
		e, err := m.extremesAt(normalTable(rng, m.States, m.Actions, 3*rng.Float64()), horizon)
		if err == nil {
			worst = worst.Merge(e)
		} else if !errors.Is(err, ErrSingular) {
			return worst, err
		}
		if err := ctx.Err(); err != nil {
			return worst, err
		}
	}
	return worst, nil
}

func (m *MDP) extremesAt(logits [][]float64, horizon int) (Extremes, error) {
	p, err := m.Evaluate(logits)
	if err != nil {
		return Extremes{}, err
	}
	td, err := p.TD(horizon)
	if err != nil {
		return Extremes{}, err
	}
	return td.Extremes()
}

// A Theory is the constants of Theorem 2 and Corollary 1, for one choice of G*
// and L*. They all rest on sampled Extremes.
type Theory struct {
	GStar Number `json:"G_star"`
	LStar Number `json:"L_star"`
	C3    Number `json:"c3"`
	C4    Number `json:"c4"`
	C5    Number `json:"c5"`
	// Bound is what (40) allows the mean of ‖∇J‖² + ‖w − w*‖² to be after K
	// frames, with α = 1/√K and β = c₅α.
	Bound Number `json:"bound"`
}

// Theory works the constants out for that η₁ and K.
func (b Bounds) Theory(e Extremes, gStar, lStar, eta, frames float64) Theory {
	c3 := ((1+eta)*lStar + 2*eta*b.BiasSlope(e.C2)*b.Rw) * b.Rg
	c4 := (2*eta*(b.Rg+9*b.Rw) + (1-eta)*b.Rg) * b.Rg
	lipschitz := (1 + b.gamma) * RPi // (26)
	c5 := (1 + 4*lipschitz*lipschitz + 4*lipschitz*gStar + 8*gStar*gStar) / (4 * e.Sigma)
	lyapunov := 2*b.Rr + b.Rw*b.Rw/2 // the most that it can rise, from w₀ = 0
	slow := lyapunov + (c3/eta+2*b.Rw*gStar+b.Rh)*b.Rh*c5 + (c4/eta+b.Rg*b.Rg)*c5*c5 + (e.L/2+lStar*lStar)*b.Rh*b.Rh
	fast := 2 * (1 - eta) * b.Rw * b.Rg * c5 / eta
	bound := 4 * (slow/math.Sqrt(frames) + fast/frames) // (40) bounds a quarter of the mean
	return Theory{Number(gStar), Number(lStar), Number(c3), Number(c4), Number(c5), Number(bound)}
}
