package lab

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A Jacobian is ∇w*, the derivative of the critic's fixed point by the logits.
// Unlike (56), it includes the change of μ. It is kept as its products with
// vectors, since the matrix has features × states × actions entries.
type Jacobian struct {
	size int
	// Apply is the change of w* for a change of the logits.
	Apply func(logits [][]float64) []float64
	// Gradient is that of y·w* by the logits.
	Gradient func(y []float64) [][]float64
}

// Norm is the spectral norm ‖∇w*‖ of (25).
func (j *Jacobian) Norm() float64 {
	return math.Sqrt(largestEigenvalue(j.size, func(y []float64) []float64 { return j.Apply(j.Gradient(y)) }))
}

// Entries writes the Jacobian out, as [feature][state][action].
func (j *Jacobian) Entries() [][][]float64 {
	entries := make([][][]float64, j.size)
	for i := range entries {
		unit := make([]float64, j.size)
		unit[i] = 1
		entries[i] = j.Gradient(unit)
	}
	return entries
}

// Jacobian differentiates WStar.
func (td *TD) Jacobian() (*Jacobian, error) {
	p := td.p
	if p.m.phi == nil {
		return p.valueJacobian(), nil
	}
	fundamental, err := p.fundamental()
	if err != nil {
		return nil, err
	}
	v := p.backups(p.m.critic(td.WStar), td.Horizon)
	f := fixedPoint{td, fundamental, v[:td.Horizon], floats.SubTo(v[td.Horizon], v[td.Horizon], v[0])}
	return &Jacobian{len(td.WStar), f.apply, f.gradient}, nil
}

// valueJacobian differentiates V, which is w* for one-hot features.
func (p *Policy) valueJacobian() *Jacobian {
	advantage := p.throughSoftmax(p.m.actionValues(p.V))
	return &Jacobian{
		size: p.m.States,
		Apply: func(logits [][]float64) []float64 {
			change := make([]float64, len(logits))
			for s, row := range logits {
				change[s] = floats.Dot(row, advantage[s])
			}
			return p.discounted.solve(change, false)
		},
		Gradient: func(y []float64) [][]float64 {
			return scaleRows(p.discounted.solve(y, true), rowsOf(dense(advantage)))
		},
	}
}

// fundamental is I − P + 11ᵀ/n. If Z is its inverse, then dμᵀ = μᵀ dP Z.
func (p *Policy) fundamental() (*system, error) {
	a := identityMinus(1, p.P)
	floats.AddConst(1/float64(p.m.States), a.RawMatrix().Data)
	return factorise(a, "the policy mixes so slowly that its fundamental matrix")
}

// A fixedPoint differentiates Fᵀ diag(μ) residual = 0, which defines w*.
type fixedPoint struct {
	*TD
	fundamental *system
	backups     [][]float64 // of F·w*, by 0 … T−1 steps
	residual    []float64   // the backup by T steps, less F·w*
}

func (f fixedPoint) apply(logits [][]float64) []float64 {
	p, m := f.p, f.p.m
	dP, dr := m.mix(p.throughSoftmax(logits))
	change := make([]float64, m.States) // of the backups, with w* held still
	for _, v := range f.backups {
		change = times(p.P, change)
		floats.Add(change, times(dP, v))
		floats.AddScaledTo(change, dr, m.Gamma, change)
	}
	dMu := f.fundamental.solve(times(dP.T(), p.Mu), true)
	floats.Mul(change, p.Mu)
	floats.Add(change, entrywise(dMu, f.residual))
	return f.system.solve(m.sumFeatures(change), false)
}

// gradient is apply, transposed step by step.
func (f fixedPoint) gradient(y []float64) [][]float64 {
	p, m := f.p, f.p.m
	z := m.critic(f.system.solve(y, true))
	var byP mat.Dense
	byP.Outer(1, vector(p.Mu), vector(f.fundamental.solve(entrywise(z, f.residual), false)))
	byR, x := make([]float64, m.States), entrywise(p.Mu, z)
	for t := f.Horizon - 1; t >= 0; t-- {
		floats.Add(byR, x)
		floats.Scale(m.Gamma, x)
		byP.RankOne(&byP, 1, vector(x), vector(f.backups[t]))
		x = times(p.P.T(), x)
	}
	byPi := newTable(m.States, m.Actions)
	for s, row := range byPi {
		for a := range row {
			row[a] = byR[s]*m.Rewards[s][a] + floats.Dot(byP.RawRowView(s), m.Transitions[s][a])
		}
	}
	return p.throughSoftmax(byPi)
}
