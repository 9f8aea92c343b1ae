package lab

import (
	"errors"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hba2c/hba2c/internal/learn"
	"github.com/hba2c/hba2c/internal/nn"
)

// An LQ is a linear-quadratic task: x′ = Ax + Bu + noise, with the reward
// −(xᵀQx + uᵀRu). Its actor is the Gaussian u ~ N(Kx, σ²I), and its critic's
// features are 1 and the products x_i x_j, which hold V exactly.
type LQ struct {
	A, B, Q, R *mat.Dense
	Gamma      float64
	Noise      float64 // the standard deviation added to each entry of x
	Sigma      float64 // σ, which is held still, since its optimum is 0
	// Reach is the ‖x‖ at which ‖φ‖ = 1. Beyond it φ is scaled back to length 1.
	Reach float64
}

// Oscillator is a lightly damped mass on a spring, pushed by the action.
func Oscillator() LQ {
	return LQ{
		A: mat.NewDense(2, 2, []float64{0.85, 0.3, -0.3, 0.85}), B: mat.NewDense(2, 1, []float64{0, 0.5}),
		Q: mat.NewDense(2, 2, []float64{1, 0, 0, 0.5}), R: mat.NewDense(1, 1, []float64{0.5}),
		Gamma: 0.9, Noise: 0.4, Sigma: 0.5, Reach: 4,
	}
}

func (lq LQ) check() error {
	if lq.A == nil || lq.B == nil || lq.Q == nil || lq.R == nil {
		return errors.New("an LQ needs A, B, Q and R")
	}
	n, m := lq.B.Dims()
	square := func(a *mat.Dense, size int) bool { rows, columns := a.Dims(); return rows == size && columns == size }
	if !square(lq.A, n) || !square(lq.Q, n) || !square(lq.R, m) {
		return errors.New("if B of an LQ is n×m, then A and Q must be n×n, and R m×m")
	}
	return errors.Join(checkRange("gamma", lq.Gamma, 0, math.Nextafter(1, 0)), checkRange("sigma", lq.Sigma, 0, 1e6), checkRange("reach", lq.Reach, 0, 1e6))
}

// Riccati iterates the discounted Riccati equation. The best action is gain·x,
// and its value is −xᵀ·cost·x less a constant.
func (lq LQ) Riccati() (gain, cost *mat.Dense, err error) {
	if err := lq.check(); err != nil {
		return nil, nil, err
	}
	gain, cost = new(mat.Dense), mat.DenseCopyOf(lq.Q)
	for range 100_000 {
		var later mat.Dense
		later.Scale(lq.Gamma, cost)
		curvature, coupling := product(lq.B.T(), &later, lq.B), product(lq.B.T(), &later, lq.A)
		curvature.Add(curvature, lq.R)
		if gain.Solve(curvature, coupling) != nil {
			break
		}
		gain.Scale(-1, gain)
		next := product(lq.A.T(), &later, lq.A)
		next.Add(next, product(coupling.T(), gain))
		next.Add(next, lq.Q)
		if finite(mat.Norm(next, 2)) && mat.EqualApprox(next, cost, 1e-14) {
			return gain, next, nil
		}
		cost = next
	}
	return nil, nil, errors.New("the Riccati equation has no finite solution")
}

// NewRun starts Algorithm 1 from K = w = 0 and x = 0.
func (lq LQ) NewRun(s Settings, rng *rand.Rand) (*Run, error) {
	if err := errors.Join(lq.check(), s.resolve()); err != nil {
		return nil, err
	}
	n, m := lq.B.Dims()
	p := &lqProcess{LQ: lq, rng: rng, states: newTable(s.Batch, n), x: make([]float64, n), u: make([]float64, m)}
	r := newRun(s, lq.Gamma, p, nn.InputShape{Dense: n}, &learn.Head{Bounded: make([]bool, m)}, 1+n*(n+1)/2, rng)
	r.sigma = lq.Sigma
	r.paper.Actor.SetSigma(lq.Sigma)
	return r, nil
}

// Learned reads a run's actor and critic in the terms of Riccati.
func (lq LQ) Learned(r *Run) (gain, cost *mat.Dense) {
	n, _ := lq.B.Dims()
	cost = mat.NewDense(n, n, nil)
	w := r.Critic()[1:]
	for i := range n {
		for j := range i + 1 {
			x := -w[0] / lq.featureLength(lq.Reach*lq.Reach)
			if w = w[1:]; i != j {
				x /= math.Sqrt2
			}
			cost.Set(i, j, x)
			cost.Set(j, i, x)
		}
	}
	return mat.DenseCopyOf(dense(r.Actor()).T()), cost
}

// featureLength is ‖φ‖ before it is scaled, where ‖x‖² is squaredNorm.
func (LQ) featureLength(squaredNorm float64) float64 { return math.Sqrt(1 + squaredNorm*squaredNorm) }

type lqProcess struct {
	LQ
	rng    *rand.Rand
	states [][]float64
	x, u   []float64
}

func (p *lqProcess) observe(lane int, f *learn.Frame, row int) {
	x := p.states[lane]
	narrow(f.Input.Dense.Row(row), x)
	scale := 1 / p.featureLength(max(floats.Dot(x, x), p.Reach*p.Reach))
	phi := f.Features.Row(row)[:1]
	phi[0] = float32(scale)
	for i := range x {
		for j := range i {
			phi = append(phi, float32(scale*math.Sqrt2*x[i]*x[j]))
		}
		phi = append(phi, float32(scale*x[i]*x[i]))
	}
}

func (p *lqProcess) step(lane int, f *learn.Frame, row int) (reward float64) {
	next := p.states[lane]
	copy(p.x, next)
	for j := range p.u {
		p.u[j] = float64(f.Values[row*len(p.u)+j])
	}
	for j, u := range p.u {
		reward -= u * floats.Dot(p.R.RawRowView(j), p.u)
	}
	for i, x := range p.x {
		reward -= x * floats.Dot(p.Q.RawRowView(i), p.x)
		next[i] = floats.Dot(p.A.RawRowView(i), p.x) + floats.Dot(p.B.RawRowView(i), p.u) + p.Noise*p.rng.NormFloat64()
	}
	return reward
}
