package lab

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/hba2c/hba2c/internal/learn"
	"github.com/hba2c/hba2c/internal/nn"
)

// The schedules of α and β, which are those of the paper preset.
const (
	Constant     = learn.Constant
	Corollary    = learn.Corollary    // both divided by √K
	TwoTimescale = learn.TwoTimescale // divided by (1+k)^0.6 and (1+k)^0.4
)

// Settings are those of Algorithm 1.
type Settings struct {
	Horizon     int     // T
	Batch       int     // trajectories that g and H are averaged over; 0 is 1, as in the paper
	Eta         float64 // η₁
	Alpha, Beta float64 // before the schedule; 0 holds the actor or the critic still
	Radius      float64 // R_w
	Schedule    string  // empty is Constant
	Frames      int64   // K, which Corollary divides by
}

// maxFrameSteps limits Horizon × Batch, and so a Run's memory.
const maxFrameSteps = MaxHorizon

func (s *Settings) resolve() error {
	s.Batch, s.Schedule, s.Frames = cmp.Or(s.Batch, 1), cmp.Or(s.Schedule, Constant), cmp.Or(s.Frames, 1)
	if !slices.Contains([]string{Constant, Corollary, TwoTimescale}, s.Schedule) {
		return &SettingError{"schedule", fmt.Sprintf("is %q, and must be %s, %s or %s", s.Schedule, Constant, Corollary, TwoTimescale)}
	}
	if err := checkHorizon(s.Horizon); err != nil {
		return err
	}
	return cmp.Or(checkRange("batch", float64(s.Batch), 0, float64(maxFrameSteps/s.Horizon)), checkRange("eta", s.Eta, 0, 1),
		checkRange("alpha", cmp.Or(s.Alpha, 1), 0, 1e12), checkRange("beta", cmp.Or(s.Beta, 1), 0, 1e12),
		checkRange("radius", s.Radius, 0, maxRadius), checkRange("frames", float64(s.Frames), 0, 1e12))
}

// A process is a task with one endless trajectory in each lane.
type process interface {
	// observe writes the lane's state to a row of the frame.
	observe(lane int, f *learn.Frame, row int)
	// step takes the action in that row of the frame, and returns the reward.
	step(lane int, f *learn.Frame, row int) float64
}

// A Run feeds frames to the same update as train --preset paper. It holds no
// learning rule of its own.
type Run struct {
	settings Settings
	process  process
	paper    *learn.Paper
	frame    *learn.Frame
	work     *learn.Workspace
	rngs     []*rand.Rand // the one generator, for every lane
	rows     []int32
	features int
	sigma    float64 // where a Gaussian actor's σ is held
	k        int64
}

// newRun starts from v = w = 0, with an actor that is linear in its input.
func newRun(s Settings, gamma float64, p process, input nn.InputShape, head *learn.Head, features int, rng *rand.Rand) *Run {
	shape, steps := head.Shape(input, nil), s.Horizon*s.Batch
	shape.NoBias = true
	actor, critic := &learn.Actor{Net: nn.New(shape), Head: head}, learn.NewCritic(features)
	critic.Eta, critic.Radius = s.Eta, s.Radius
	r := &Run{
		settings: s, process: p, paper: learn.NewPaper(actor, critic, steps), frame: learn.NewFrame(actor, features, steps),
		work: learn.NewWorkspace(actor, s.Batch), rngs: slices.Repeat([]*rand.Rand{rng}, s.Batch), rows: make([]int32, s.Batch), features: features,
	}
	r.paper.Gamma, r.paper.Lanes = gamma, s.Batch
	r.frame.Steps, r.frame.Rows = steps, steps+s.Batch
	for i := range steps {
		if r.frame.Next[i] = int32(i + 1); (i+1)%s.Horizon == 0 {
			r.frame.Next[i] = int32(steps + i/s.Horizon)
		}
	}
	return r
}

// Step does one frame of Algorithm 1.
func (r *Run) Step() {
	r.Roll()
	s := &r.settings
	alpha, beta := learn.StepFactors(s.Schedule, r.k, s.Frames)
	r.paper.Alpha, r.paper.Critic.Beta = alpha*s.Alpha, beta*s.Beta
	r.paper.Update(r.frame)
	r.paper.Actor.SetSigma(r.sigma)
	r.k++
}

// Roll plays the next frame, and learns nothing from it.
func (r *Run) Roll() {
	f, horizon := r.frame, r.settings.Horizon
	for t := range horizon {
		for lane := range r.rows {
			r.rows[lane] = int32(lane*horizon + t)
			r.process.observe(lane, f, lane*horizon+t)
		}
		r.work.In.Gather(&f.Input, r.rows)
		r.work.Run(r.paper.Actor, &f.Actions, r.rows)
		r.work.Sample(r.rngs)
		for lane, row := range r.rows {
			f.Reward[row] = r.process.step(lane, f, int(row))
		}
	}
	for lane := range r.rows {
		r.process.observe(lane, f, f.Steps+lane)
	}
}

// Actor is v, as [input][output]. On an MDP that is the logits.
func (r *Run) Actor() [][]float64 { return r.table(r.paper.Actor.Params) }

// Critic is w.
func (r *Run) Critic() []float64 { return r.widen(r.paper.Critic.W) }

// Momentum is n of (12a).
func (r *Run) Momentum() []float64 { return r.widen(r.paper.Critic.Momentum) }

// SemiGradient is g of (6), as the last Step or Probe found it.
func (r *Run) SemiGradient() []float64 { return r.widen(r.paper.G) }

// PolicyGradient is H of (13), as the last Step or Probe found it.
func (r *Run) PolicyGradient() [][]float64 { return r.table(r.paper.H) }

// Probe finds g and H of the last frame for the critic w, and changes nothing else.
func (r *Run) Probe(w []float64) {
	critic := r.paper.Critic
	kept := critic.W
	critic.W = make([]float32, len(kept))
	narrow(critic.W, w)
	r.paper.Gradients(r.frame)
	critic.W = kept
}

func (r *Run) widen(x []float32) []float64 {
	wide := make([]float64, r.features)
	for i := range wide {
		wide[i] = float64(x[i])
	}
	return wide
}

func narrow(dst []float32, src []float64) {
	for i, x := range src {
		dst[i] = float32(x)
	}
}

func (r *Run) table(params []float32) [][]float64 {
	actor := r.paper.Actor
	packed, table := actor.Pack(params), newTable(actor.Input.Width(), actor.Outputs)
	for in, row := range table {
		for out := range row {
			row[out] = float64(packed[out*len(table)+in])
		}
	}
	return table
}
