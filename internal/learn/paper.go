package learn

import (
	"math"

	"github.com/hba2c/hba2c/internal/kernel"
)

// Paper is Algorithm 1.
//
// The paper has one endless trajectory. Where an episode ends within a frame,
// the sums (6) and (13) are cut there, and the rest of the frame adds sums of
// its own. With several lanes, g and H are the means over them.
type Paper struct {
	Actor        *Actor
	Critic       *Critic
	Gamma, Alpha float64
	Lanes        int

	// What Gradients found: g of (6), H of (13) laid out as the actor's
	// parameters, and the δ and log π of each step.
	G, H               []float32
	TDErrors, LogProbs []float32
	Stats              *Stats

	work           *Workspace
	rows, starts   []int32
	values, errors []float32
	weights        []float32
}

// NewPaper makes room for frames of that many steps. The caller sets Gamma and
// Alpha, and Lanes if there are several.
func NewPaper(actor *Actor, critic *Critic, steps int) *Paper {
	floats := func(n int) []float32 { return make([]float32, n) }
	return &Paper{
		Actor: actor, Critic: critic, Lanes: 1, Stats: new(Stats),
		G: floats(len(critic.W)), H: floats(len(actor.Params)), TDErrors: floats(steps), LogProbs: floats(steps),
		work: NewWorkspace(actor, min(steps, blockRows)), rows: Count(steps), starts: make([]int32, steps),
		values: floats(2 * steps), errors: floats(steps), weights: floats(steps),
	}
}

// Update is lines 4 to 6 of Algorithm 1. It reads the frame's Input and
// Features, not its Obs or LogProb.
func (p *Paper) Update(f *Frame) {
	p.Gradients(f) // both from w_k, before the critic moves
	p.Critic.Step(p.G)
	kernel.Axpy(p.Actor.Params, float32(p.Alpha), p.H) // (14)
	p.Actor.Refresh()
}

// Gradients finds G and H, and changes neither actor nor critic.
func (p *Paper) Gradients(f *Frame) {
	kernel.Dots(kernel.Matrix{Data: p.values, Stride: 1}, f.Features, f.Rows, p.Critic.W)
	p.semiGradient(f)
	p.policyGradient(f)
}

// semiGradient is (6): g = φ₀ (φ₀·w − Σ γ^t r_t − γ^T φ_T·w).
func (p *Paper) semiGradient(f *Frame) {
	f.advantages(p.errors, p.values, p.Gamma, 1, 0)
	count := 0
	for i := range f.Steps {
		if i == 0 || !f.continues(i-1) {
			p.Stats.Residual.Add(float64(p.errors[i]))
			p.Stats.Targets.Add(float64(p.errors[i] + p.values[i]))
			p.starts[count], p.weights[count] = int32(i), -p.errors[i]/float32(p.Lanes)
			count++
		}
	}
	kernel.RowSum(p.G, f.Features, p.starts[:count], p.weights)
}

// policyGradient is (13): H = (1 − γ) Σ γ^t δ_t ∇log π(a_t|s_t).
func (p *Paper) policyGradient(f *Frame) {
	f.advantages(p.TDErrors, p.values, p.Gamma, 0, 0)
	discount := math.NaN()
	for i := range f.Steps {
		if discount *= p.Gamma; i == 0 || !f.continues(i-1) {
			discount = (1 - p.Gamma) / float64(p.Lanes)
		}
		p.weights[i] = float32(discount) * p.TDErrors[i]
	}
	for from := 0; from < f.Steps; from += blockRows {
		rows := p.rows[from:min(from+blockRows, f.Steps)]
		copy(p.LogProbs[from:], p.work.score(p.Actor, f, rows))
		copy(p.work.weights, p.weights[from:])
		p.work.gradient(p.Actor, Bonus{}, p.H, from > 0, p.Stats)
	}
}

// The schedules of α and β.
const (
	Constant     = "constant"
	Corollary    = "corollary"     // both Θ(1/√K), as in Corollary 1
	TwoTimescale = "two-timescale" // k^-0.6 and k^-0.4, which gives the rate K^-0.4
)

// StepFactors is what a schedule multiplies α and β by, at frame k of K.
func StepFactors(schedule string, k, frames int64) (alpha, beta float64) {
	switch schedule {
	case Corollary:
		factor := 1 / math.Sqrt(float64(frames))
		return factor, factor
	case TwoTimescale:
		return math.Pow(float64(1+k), -0.6), math.Pow(float64(1+k), -0.4)
	}
	return 1, 1
}
