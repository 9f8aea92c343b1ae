package lab

import (
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Mixing holds the constants of (17): from any state, Σ|P^t − μ| ≤ c₀ρ^t.
type Mixing struct {
	// Rho is the second largest modulus of P's eigenvalues. It is raised where
	// that is 0, or so defective that c₀ would pass 10¹².
	Rho Number `json:"rho"`
	// C0 is the least constant that serves until the distance is below 10⁻¹².
	C0 Number `json:"c0"`
	// Sampled says that the chain was too large or slow to try every t, so that
	// C0 is a lower estimate.
	Sampled bool `json:"c0_sampled"`
}

// mixed is the distance to μ at which rounding takes over.
const mixed = 1e-12

// Ergodic returns nil if the first part of Assumption 2 holds, for every softmax
// policy, or else says why not.
func (m *MDP) Ergodic() error {
	for s := range m.States {
		if _, found := slices.BinarySearch(m.recurrent, s); !found {
			return fmt.Errorf("the chain leaves state %d for good, so μ is 0 there", s)
		}
	}
	if m.period > 1 {
		return fmt.Errorf("the chain has period %d, so it never mixes", m.period)
	}
	return nil
}

// Mixing finds the policy's mixing constants. A periodic chain has ρ = 1.
func (p *Policy) Mixing() Mixing {
	if p.m.period > 1 {
		return Mixing{Rho: 1, C0: 2}
	}
	deviation := mat.DenseCopyOf(p.P) // its t-th power is P^t − 1μᵀ
	for _, row := range rowsOf(deviation) {
		floats.Sub(row, p.Mu)
	}
	radius := make(chan float64, 1)
	go func() { radius <- spectralRadius(deviation) }()
	steps, distance, complete := decay(deviation)
	rho := min(max(<-radius, mixed), 1)
	for i, t := range steps {
		rho = max(rho, math.Pow(distance[i]*mixed, 1/t))
	}
	c0 := 2 * (1 - floats.Min(p.Mu)) // at t = 0
	for i, t := range steps {
		c0 = max(c0, distance[i]/math.Pow(rho, t))
	}
	return Mixing{Number(rho), Number(c0), !complete}
}

func spectralRadius(a mat.Matrix) (radius float64) {
	for _, value := range Eigenvalues(a) {
		radius = max(radius, cmplx.Abs(value))
	}
	return radius
}

// decay measures the powers of a deviation matrix: every one for as long as a
// budget of arithmetic lasts, and then every doubling of t.
func decay(deviation *mat.Dense) (steps, distance []float64, complete bool) {
	n, _ := deviation.Dims()
	affordable := int(4e8 / (math.Pow(float64(n), 3) + 1e4))
	power, t := deviation, 1.0
	for i := range affordable + min(6+affordable, 40) {
		if i > affordable {
			power, t = product(power, power), 2*t
		} else if i > 0 {
			power, t = product(power, deviation), t+1
		}
		d := mat.Norm(power, math.Inf(1))
		if d < mixed {
			return steps, distance, i <= affordable
		}
		steps, distance = append(steps, t), append(distance, d)
	}
	return steps, distance, false
}

// LeastHorizon is the least T that Corollary 1 allows for the step β. It is
// infinite if the chain never mixes.
func (x Mixing) LeastHorizon(gamma, beta float64) float64 {
	if !(x.Rho < 1) {
		return math.Inf(1)
	}
	toMix := math.Log(beta/float64(x.C0)) / math.Log(float64(x.Rho))
	return math.Ceil(max(toMix, math.Log(beta)/(2*math.Log(gamma)), 1))
}

// Sensitivity is c₂ of (90): the least constant with ‖μ − μ′‖₁ ≤ c₂‖P − P′‖∞ for
// every P′, which is Seneta's coefficient of the fundamental matrix. It is at most
// 1/(1 − τ) for Dobrushin's τ, and is finite even where τ = 1.
func (p *Policy) Sensitivity() (float64, error) {
	fundamental, err := p.fundamental()
	if err != nil {
		return 0, err
	}
	var inverse mat.Dense
	if err := fundamental.lu.SolveTo(&inverse, false, identityMinus(0, p.P)); err != nil {
		return 0, err
	}
	rows, widest := rowsOf(&inverse), 0.0
	for i, a := range rows {
		for _, b := range rows[:i] {
			widest = max(widest, floats.Distance(a, b, 1))
		}
	}
	return widest / 2, nil
}
