package claims

import (
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hba2c/hba2c/internal/learn"
	"github.com/hba2c/hba2c/lab"
)

// A race finds how many frames the critic needs to evaluate the uniform policy,
// for each η₁ at its own best β. Every η₁ and β sees the same frames.
type race struct {
	td      *lab.TD
	runs    []*lab.Run // one for each seed; nil for the exact mean of g
	entries []*entry
	g       []float32
}

// An entry is one η₁ and β, with a critic for each seed.
type entry struct {
	critics []*learn.Critic
	err     float64 // summed over the frames since the last look
}

// A finish is how an η₁ did. Frames is infinite if no β got there.
type finish struct{ frames, beta float64 }

const (
	raceGoal = 0.04 // of ‖w*‖², which is the error at the start
	exact    = 0    // the batch size that stands for no noise
)

// raceSeeds gives more seeds to smaller batches, which are noisier and cheaper.
var raceSeeds = map[int]int{1: 16, 8: 16, 64: 8}

func (s *study) race(m *lab.MDP, horizon, batch int, etas []float64) ([]finish, error) {
	uniform, err := m.Evaluate(nil)
	if err != nil {
		return nil, err
	}
	r := &race{g: learn.NewCritic(m.FeatureSize()).W}
	if r.td, err = uniform.TD(horizon); err != nil {
		return nil, err
	}
	for seed := range size(s, raceSeeds[batch], min(batch, 1)) {
		run, err := m.NewRun(lab.Settings{Horizon: horizon, Batch: batch, Eta: 1, Radius: 1}, s.rng("race", seed))
		if err != nil {
			return nil, err
		}
		r.runs = append(r.runs, run)
	}
	for _, eta := range etas {
		r.enter(eta)
	}
	finishes := slices.Repeat([]finish{{math.Inf(1), math.NaN()}}, len(etas))
	for k := 0; k < size(s, 30_000, 300) && len(r.entries) > 0 && s.ctx.Err() == nil; {
		span := 1 + k/16
		for range span {
			r.frame()
		}
		k += span
		r.look(span, func(c *learn.Critic) { finishes[slices.Index(etas, c.Eta)] = finish{float64(k), c.Beta} })
	}
	return finishes, s.ctx.Err()
}

// enter tries the limit of stability for real eigenvalues, 2(2 − η₁)/(η₁λ_max),
// and below it powers of √2. Every η₁ has the same powers, and so the same luck.
func (r *race) enter(eta float64) {
	largest := slices.Max(collect(lab.Eigenvalues(r.td.Matrix), cmplx.Abs))
	below := func(beta float64) float64 { return math.Exp2(math.Ceil(2*math.Log2(beta)-1.01) / 2) }
	for beta := 0.98 * 2 * (2 - eta) / (eta * largest); beta > 4e-3/largest; beta = below(beta) {
		e := new(entry)
		for range max(len(r.runs), 1) {
			c := learn.NewCritic(len(r.td.WStar))
			c.Eta, c.Beta, c.Radius = eta, beta, 10*floats.Norm(r.td.WStar, 2)
			e.critics = append(e.critics, c)
		}
		r.entries = append(r.entries, e)
	}
}

func (r *race) frame() {
	if r.runs == nil {
		r.step(0, r.td.Matrix, r.td.Vector)
	}
	for seed, run := range r.runs {
		run.Roll()
		phi, b := frameSystem(run, len(r.td.WStar))
		r.step(seed, phi, b)
	}
}

// frameSystem reads Φ and b of (6) off the product's own g, which is affine in w.
// One frame then serves a hundred critics for the price of a few.
func frameSystem(run *lab.Run, size int) (phi *mat.Dense, b []float64) {
	w := make([]float64, size)
	run.Probe(w)
	phi, b = mat.NewDense(size, size, nil), run.SemiGradient()
	floats.Scale(-1, b)
	for j := range w {
		w[j] = 1
		run.Probe(w)
		phi.SetCol(j, floats.AddTo(w, run.SemiGradient(), b))
		clear(w)
	}
	return phi, b
}

func (r *race) step(seed int, phi *mat.Dense, b []float64) {
	for _, e := range r.entries {
		c := e.critics[seed]
		for i := range b {
			g := -b[i]
			for j, x := range phi.RawRowView(i) {
				g += x * float64(c.W[j])
			}
			r.g[i] = float32(g)
		}
		c.Step(r.g)
		for i, want := range r.td.WStar {
			e.err += (float64(c.W[i]) - want) * (float64(c.W[i]) - want)
		}
	}
}

// look ends the race of each η₁ whose mean error over the last span has reached
// the goal at some β, and drops the entries that have strayed as far as R_w.
func (r *race) look(span int, finished func(*learn.Critic)) {
	atStart := floats.Dot(r.td.WStar, r.td.WStar) * float64(span*max(len(r.runs), 1))
	var done []float64
	for _, e := range r.entries {
		if c := e.critics[0]; e.err <= raceGoal*atStart && !slices.Contains(done, c.Eta) {
			done = append(done, c.Eta)
			finished(c)
		}
	}
	r.entries = slices.DeleteFunc(r.entries, func(e *entry) bool {
		return e.critics[0].Projections > 0 || slices.Contains(done, e.critics[0].Eta)
	})
	for _, e := range r.entries {
		e.err = 0
	}
}
